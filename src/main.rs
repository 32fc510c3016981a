fn main() -> std::process::ExitCode {
    rtk_like::main()
}
