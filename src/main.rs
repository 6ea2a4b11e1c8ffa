fn main() -> std::process::ExitCode {
    hallsim::main()
}
