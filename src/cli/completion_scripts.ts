/** The shells' scripts. Each asks the binary at every Tab, so an upgrade needs no new script. */

const BASH = `# Completion for ocarina in bash.
_ocarina() {
  local kind line typed=\${COMP_WORDS[COMP_CWORD]} answer
  answer=$(ocarina completion bash --words -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r line; do COMPREPLY+=("$line"); done
  } <<<"$answer"
  case $kind in
    programs) while IFS= read -r line; do [[ -n $line ]] && COMPREPLY+=("$line"); done <<<"$(compgen -c -- "$typed")" ;;
    words) compopt +o default 2>/dev/null ;;
  esac
  return 0
}
complete -o default -F _ocarina ocarina
`;

const ZSH = `#compdef ocarina
_ocarina() {
  local -a answer
  answer=("\${(@f)$(ocarina completion zsh --words -- "\${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  case $answer[1] in
    files) compset -P '*='; _files ;;
    programs) _command_names -e ;;
    words) shift answer; _describe ocarina answer ;;
  esac
}
if [[ $funcstack[1] == _ocarina ]]; then _ocarina "$@"; else compdef _ocarina ocarina; fi
`;

const FISH = `# Completion for ocarina in fish.
function __ocarina_answer
    set -l typed (commandline -ct)
    ocarina completion fish --words -- (commandline -opc)[2..] "$typed" 2>/dev/null
end
function __ocarina_words
    set -l answer (__ocarina_answer)
    test "$answer[1]" = programs; and complete -C(commandline -ct)
    string join \\n -- $answer[2..]
end
complete -c ocarina -e
complete -c ocarina -f -a '(__ocarina_words)'
complete -c ocarina -F -n 'test (__ocarina_answer)[1] = files'
`;

const POWERSHELL = `# Completion for ocarina in PowerShell.
Register-ArgumentCompleter -Native -CommandName ocarina, ocarina.exe -ScriptBlock {
  param($typed, $command, $cursor)
  $before = $command.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } |
    ForEach-Object { if ($_.StringConstantType) { $_.Value } else { $_.Extent.Text } }
  $words = @(@($before) + $typed | ForEach-Object { ":$_" })
  $kind, $lines = @(ocarina completion powershell --words '--' @words 2>$null)
  # Where a completer gives nothing, PowerShell completes files.
  if ($kind -eq 'programs') {
    [System.Management.Automation.CompletionCompleters]::CompleteCommand($typed, $null, 'Application')
  } elseif ($kind -eq 'files' -and $typed -match '^(.*=)(.*)$') {
    $prefix = $Matches[1]
    [System.Management.Automation.CompletionCompleters]::CompleteFilename($Matches[2]) |
      ForEach-Object { $prefix + $_.CompletionText }
  } else {
    foreach ($line in $lines) {
      $word, $help = $line -split "\`t", 2
      if (-not $help) { $help = $word }
      [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', $help)
    }
  }
}
`;

export const SCRIPTS = new Map(Object.entries({ bash: BASH, zsh: ZSH, fish: FISH, powershell: POWERSHELL }));
