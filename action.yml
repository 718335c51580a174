name: mcp-census scan
description: Judges an MCP server's tools as the census would, and hands the findings on as SARIF
branding:
  icon: search
  color: blue

inputs:
  path:
    description: A saved list of tools, a package's folder or its archive, relative to the checkout
    default: .
  fail-on:
    description: The kinds of finding that fail the job, separated by commas
    default: credential_field,hidden_instruction,destructive_tool
  baseline:
    description: An earlier output of `--format json`, whose findings do not fail the job
    default: ""
  version:
    description: The tag of the release to run. By default it is the tag that the action is used at, or else the latest
    default: ""
  upload:
    description: Whether to send the SARIF to code scanning, which needs the permission `security-events` to be `write`
    default: "true"

outputs:
  sarif:
    description: The SARIF file
    value: ${{ steps.scan.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: scan
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        RELEASES: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        VERSION: ${{ inputs.version }}
        SCAN_PATH: ${{ inputs.path }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASELINE: ${{ inputs.baseline }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
    - if: ${{ !cancelled() && inputs.upload == 'true' && steps.scan.outputs.sarif }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.scan.outputs.sarif }}
        category: mcp-census
