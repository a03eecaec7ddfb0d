/** A Homebrew formula that installs a release's own archives. */
import { archiveName } from "../release_targets.ts";
import { type Release, SUMMARY } from "./package.ts";

/** Inside double quotes, Ruby would run a `#{…}`. */
const rubyString = (text: string): string => JSON.stringify(text).replaceAll("#", "\\#");

/** `filesUrl` is the folder that has the archives, and `checksums` has the SHA-256 of each by its name. */
export function formula(
  { version, homepage }: Release,
  filesUrl: string,
  checksums: ReadonlyMap<string, string>,
): string {
  const source = (target: string): string =>
    `url ${rubyString(`${filesUrl}/${archiveName(target)}`)}
      sha256 "${checksums.get(archiveName(target))}"`;
  return `class Ocarina < Formula
  desc "${SUMMARY}"
  homepage ${rubyString(homepage ?? filesUrl)}
  version "${version}"
  license "MIT"

  on_macos do
    depends_on macos: :ventura

    on_arm do
      ${source("darwin-arm64")}
    end
    on_intel do
      ${source("darwin-x64")}
    end
  end

  on_linux do
    on_arm do
      ${source("linux-arm64")}
    end
    on_intel do
      ${source("linux-x64")}
    end
  end

  def install
    bin.install "ocarina"
    doc.install "THIRD_PARTY_NOTICES"
    generate_completions_from_executable(bin/"ocarina", "completion")
  end

  test do
    assert_equal "ocarina #{version}", shell_output("#{bin}/ocarina --version").strip
  end
end
`;
}
