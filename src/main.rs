fn main() -> std::process::ExitCode {
    review_gate::main()
}
