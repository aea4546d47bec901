extends Node
# One peer of the benchmark. The host moves the nodes and says when to measure, and each peer then
# prints its own result as a line of JSON.

const Load := preload("load.gd")
const Tally := preload("tally.gd")

const WARM_UP_SECONDS := 1.0

var _config: Dictionary = JSON.parse_string(OS.get_environment("BENCH"))
var _load := Load.new()
var _tally := Tally.new()
var _ready_clients := 0
var _first_frame := 0
var _first_cpu_ns := 0
var _first_us := 0


func _ready() -> void:
	(multiplayer as SceneMultiplayer).max_sync_packet_size = _config.packetBytes
	multiplayer.multiplayer_peer = _enet_peer() if _config.relay == "" else _roomlet_peer()
	_load.name = "Load"
	_load.fill(_config.nodes, _config.transforms)
	add_child(_load)
	_load.set_process(multiplayer.is_server())
	if multiplayer.is_server():
		return
	await multiplayer.connected_to_server
	while not _load.has_arrived():
		await get_tree().process_frame
	_report_ready.rpc_id(1)


func _enet_peer() -> MultiplayerPeer:
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip("127.0.0.1")
	if _config.room:
		peer.create_client("127.0.0.1", int(_config.room))
	else:
		peer.create_server(0)
		# ENet drops unreliable packets when round trips vary, and would then do less than the addon.
		peer.peer_connected.connect(
			func(id: int) -> void: peer.get_peer(id).throttle_configure(5000, 2, 0)
		)
		print("room ", peer.host.get_local_port())
	return peer


func _roomlet_peer() -> MultiplayerPeer:
	if _config.room:
		return RoomletPeer.join(_config.relay, _config.room, {game = "bench"})
	var peer := RoomletPeer.create(_config.relay, {game = "bench"})
	peer.room_entered.connect(func(code: String) -> void: print("room ", code))
	return peer


@rpc("any_peer", "reliable")
func _report_ready() -> void:
	_ready_clients += 1
	if _ready_clients == _config.peers - 1:
		await get_tree().create_timer(WARM_UP_SECONDS).timeout
		_begin.rpc()
		await get_tree().create_timer(_config.seconds).timeout
		_finish.rpc()


@rpc("call_local", "reliable")
func _begin() -> void:
	if not multiplayer.is_server():
		_tally.watch(_load.bodies if _config.isWitness else _load.bodies.slice(-1))
	add_child(_tally)
	_first_frame = Engine.get_process_frames()
	_first_cpu_ns = _cpu_ns()
	_first_us = Time.get_ticks_usec()


@rpc("call_local", "reliable")
func _finish() -> void:
	var frames := Engine.get_process_frames() - _first_frame
	var seconds := (Time.get_ticks_usec() - _first_us) / 1e6
	var result := {
		cpuMs = (_cpu_ns() - _first_cpu_ns) / 1e6 / frames,
		fps = frames / seconds,
		updates = _tally.fewest_updates() / seconds,
		moves = _tally.fewest_moves() / seconds,
	}
	print("result ", JSON.stringify(result))


# All threads count, in the kernel too.
func _cpu_ns() -> int:
	var total := 0
	for thread: String in DirAccess.get_directories_at("/proc/self/task"):
		var file := FileAccess.open("/proc/self/task/%s/schedstat" % thread, FileAccess.READ)
		total += int(file.get_line().get_slice(" ", 0))
	return total
