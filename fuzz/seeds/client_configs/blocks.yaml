extensions:
  a: &a
    cmd: node
    args: [./node_modules/a/x.js, --token, hunter22]
  b: *a
mcpServers:
  - name: c
    url: https://a.test/sse
