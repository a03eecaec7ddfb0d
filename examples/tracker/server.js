// The issue tracker that the manual's examples test. It keeps its issues in memory, and speaks stdio.
// search_issues has a bug on purpose, for `ocarina fuzz` to find.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const issues = new Map([
  [1, { id: 1, title: "Login fails", open: true }],
  [2, { id: 2, title: "Add dark mode", open: false }],
]);
let lastId = issues.size;

const reply = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value });

function findIssue(id) {
  if (!issues.has(id)) throw new Error(`there is no issue ${id}`);
  return issues.get(id);
}

function createServer() {
  const server = new McpServer({ name: "tracker", version: "1.0.0" });
  const id = z.int().describe("The issue's number.");

  server.registerTool("create_issue", {
    description: "Opens a new issue.",
    inputSchema: z.object({ title: z.string().min(1).describe("What it is about.") }),
    annotations: { destructiveHint: false },
  }, ({ title }) => {
    const issue = { id: ++lastId, title, open: true };
    issues.set(issue.id, issue);
    return reply(issue);
  });

  server.registerTool("get_issue", {
    description: "Reads one issue.",
    inputSchema: z.object({ id }),
    annotations: { readOnlyHint: true },
  }, ({ id }) => reply(findIssue(id)));

  server.registerTool("search_issues", {
    description: "Finds the issues that have a text in their title.",
    inputSchema: z.object({ query: z.string().describe("The text to look for.") }),
    annotations: { readOnlyHint: true },
  }, ({ query }) => {
    const pattern = new RegExp(query, "i");
    return reply({ issues: [...issues.values()].filter((issue) => pattern.test(issue.title)) });
  });

  server.registerTool("delete_issue", {
    description: "Deletes an issue for good.",
    inputSchema: z.object({ id }),
    annotations: { destructiveHint: true },
  }, ({ id }) => {
    const issue = findIssue(id);
    issues.delete(id);
    return reply(issue);
  });

  return server;
}

serveStdio(createServer);
