#![no_main]

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    roomlet_sim::classic::any_chunking_gives_the_same_output(choices);
});
