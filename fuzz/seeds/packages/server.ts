import { z } from "zod";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
const server = new McpServer({ name: "a" }, { instructions: "b" });
const shape = { key: z.string().optional().describe(`A ${"key"}`) };
for (const name of ["a", "b"]) server.tool(name, "Does it.", { ...shape }, async () => 1);
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "c", inputSchema: { type: "object" } }] }));
