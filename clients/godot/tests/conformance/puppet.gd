extends SceneTree
# The addon's puppet. docs/internals/conformance.md describes what it reads and writes.

const Plain := preload("../support/plain.gd")
const Player := preload("player.gd")

# Each step of a scenario takes a frame or two, so frames are short.
const FRAME_USEC := 4000
const NEWLINE := 10

var _runner := StreamPeerTCP.new()
var _unread := PackedByteArray()
var _outgoing := []
var _players := {}


func _initialize():
	OS.low_processor_usage_mode_sleep_usec = FRAME_USEC
	_runner.connect_to_host("127.0.0.1", int(OS.get_cmdline_user_args()[0]))


func _process(_delta):
	_runner.poll()
	if _runner.get_status() != StreamPeerTCP.STATUS_CONNECTED:
		return _runner.get_status() != StreamPeerTCP.STATUS_CONNECTING
	_runner.set_no_delay(true)
	if _outgoing:
		_runner.put_data((Plain.encode(_outgoing) + "\n").to_utf8_buffer())
		_outgoing.clear()
	_read()
	return false


func _read():
	var searched := _unread.size()
	_unread.append_array(_runner.get_partial_data(maxi(_runner.get_available_bytes(), 0))[1])
	var end := _unread.find(NEWLINE, searched)
	while end >= 0:
		for message in Plain.decode(_unread.slice(0, end).get_string_from_utf8()):
			_player(message.player).receive(message)
		_unread = _unread.slice(end + 1)
		end = _unread.find(NEWLINE)


func _player(number: int) -> Player:
	if number not in _players:
		_players[number] = Player.new(number, _players, _outgoing)
		root.add_child(_players[number])
	return _players[number]
