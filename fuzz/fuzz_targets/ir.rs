#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    eir_fuzz::ir(text);
});
