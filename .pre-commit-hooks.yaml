- id: mcp-census-scan
  name: mcp-census scan
  description: Judges the tools of an MCP server. It runs the mcp-census that is installed, and so compiles nothing.
  entry: mcp-census scan
  args: [.]
  language: system
  pass_filenames: false
  types_or: [python, javascript, jsx, ts, tsx, json]
