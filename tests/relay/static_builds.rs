//! The binaries that `scripts/build-static` leaves in `dist/`.

use roomlet_sim::classic::Heard;
use roomlet_sim::native::{UNRELIABLE, frame};
use serde_json::json;

use crate::restart::play_through;
use crate::support::{Client, Relay, in_repository};

fn binary(architecture: &str) -> String {
    in_repository(&format!("dist/roomlet-{architecture}"))
}

fn launch(command: &[&str]) -> Relay {
    Relay::launch(&[command, &["--classic", "127.0.0.1:0", "--listen", "127.0.0.1:0"]].concat())
}

fn exchange(command: &[&str]) -> Relay {
    let mut relay = launch(command);
    crate::udp::exchange(relay.native());
    let [ann, mut bob] = relay.room();
    ann.assert_reaches(&mut bob);
    let id = ann.id();
    drop(ann);
    assert_eq!(bob.hear(), Heard::Quit(id));
    relay
}

#[test]
#[ignore = "needs dist/ and qemu-user; scripts/test runs it"]
fn the_aarch64_binary_is_small_and_relays() {
    let size = std::fs::metadata(binary("aarch64")).unwrap().len();
    assert!(size < 655_360, "{size} bytes");
    exchange(&["qemu-aarch64", &binary("aarch64")]);
}

#[test]
#[ignore = "needs dist/; scripts/test runs it"]
fn a_plain_binary_names_the_one_that_has_tls() {
    let mut command = std::process::Command::new(binary("x86_64"));
    let output = command.args(["--listen", "127.0.0.1:0", "--tls-cert", "a"]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("use a roomlet-tls binary"));
}

#[test]
#[ignore = "needs dist/ and qemu-user; scripts/test runs it"]
fn the_armv7_binary_relays() {
    exchange(&["qemu-arm", &binary("armv7")]);
}

#[test]
#[ignore = "needs dist/ and qemu-user; scripts/test runs it"]
fn a_room_plays_on_from_x86_64_to_armv7_to_aarch64() {
    let [x86_64, armv7, aarch64] = ["x86_64", "armv7", "aarch64"].map(binary);
    play_through("moving", &[&[&x86_64], &["qemu-arm", &armv7], &["qemu-aarch64", &aarch64]]);
}

#[test]
#[ignore = "needs dist/; scripts/test runs it"]
fn the_x86_64_binary_relays_with_no_shared_library_in_under_four_mib() {
    let relay = exchange(&[&binary("x86_64")]);
    let maps = std::fs::read_to_string(relay.proc_path("maps")).unwrap();
    assert!(!maps.contains(".so"), "{maps}");
    assert!(relay.peak_memory_kib() < 4 << 10, "{} KiB", relay.peak_memory_kib());
}

#[test]
#[ignore = "needs dist/ and strace; scripts/test runs it"]
fn the_x86_64_binary_sends_a_rooms_datagrams_in_one_system_call() {
    let mut relay = launch(&["strace", "-D", "--trace=sendmsg,sendmmsg", &binary("x86_64")]);
    let mut clients = [(); 4].map(|()| Client::hello_with_udp(relay.native()));
    for client in &mut clients {
        client.ask(json!({"type": "quick_match"})).unwrap();
    }
    let sockets = clients.each_mut().map(Client::open_path);
    sockets[3].send(&clients[3].peer.datagram(&frame(UNRELIABLE, 0, 0, 0, b""))).unwrap();
    assert!(relay.wait_for_line("], 3, 0) = 3").starts_with("sendmmsg("));
}
