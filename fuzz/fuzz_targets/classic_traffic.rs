#![no_main]

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    roomlet_sim::classic::views_stay_true(choices);
});
