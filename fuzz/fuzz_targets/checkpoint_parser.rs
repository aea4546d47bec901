#![no_main]

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let _ = roomlet_sim::checkpoint::any_edit(choices);
});
