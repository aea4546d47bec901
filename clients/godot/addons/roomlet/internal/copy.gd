extends RefCounted
# Tells apart the copies of a debug build that run on one computer, so that each is its own player.
#
# A copy takes the lowest free number, and holds it by binding a loopback UDP port, on which nothing
# is sent. The system gives a port to one process only, even if several ask at once. It leaves the
# port with one that stands at a breakpoint, and frees it after a crash. Godot has no file locks,
# and OS.is_process_running knows only child processes.

const FIRST_FOLDER := "user://"
const OTHER_FOLDER := "user://roomlet_copies/%d"
const MAX_COPIES := 100
# Below the ports that systems hand out by themselves, which start at 32,768 or higher.
const FIRST_PORT := 20_000
const PORTS := 12_000

static var _folder := ""
static var _lock := PacketPeerUDP.new()


# Where this copy keeps the file or folder `name`.
static func path_of(name: String) -> String:
	if _folder.is_empty():
		var number := _take_number() if OS.is_debug_build() and OS.has_feature("pc") else 1
		_folder = FIRST_FOLDER if number == 1 else OTHER_FOLDER % number
	return _folder.path_join(name)


static func _take_number() -> int:
	# Only copies that share their files compete.
	var digest := OS.get_user_data_dir().md5_buffer()
	var port := FIRST_PORT + digest.decode_u32(0) % PORTS
	# Linux has many loopback addresses, so there even hundreds of games at once keep apart.
	var is_linux := OS.get_name() == "Linux"
	var ip := "127.%d.%d.1" % [digest[4], digest[5]] if is_linux else "127.0.0.1"
	for index: int in MAX_COPIES:
		if _lock.bind(port + index, ip) == OK:
			return index + 1
	# A sandbox may forbid all ports.
	return 1
