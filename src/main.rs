fn main() -> std::process::ExitCode {
    mcp_census::main()
}
