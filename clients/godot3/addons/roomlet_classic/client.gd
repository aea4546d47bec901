extends Node
# A player at a classic relay. This node, and the Failure that it reports, are the whole API.
#
# Any handler may call `join` or `leave`, so the state is settled before each signal and checked
# again after it.

signal joined(id)
signal player_joined(id, player_name)
signal player_moved(id, transform)
signal player_left(id)
signal bytes_received(id, bytes)
signal rejoining(failure, wait_s)
signal failed(failure)

const Failure := preload("failure.gd")
const Connection := preload("connection.gd")
const Names := preload("names.gd")
const Playback := preload("playback.gd")
const Wire := preload("wire.gd")

# Doubling from the first to the longest, ten attempts span about 40 seconds: a relay's restart.
const FIRST_WAIT_S := 0.25
const LONGEST_WAIT_S := 10.0

export(float, 0.0, 1.0) var playback_delay_s := 0.1
export(float, 0.1, 60.0) var timeout_s := 10.0
export(int, 0, 1000) var max_rejoin_attempts := 10

var _host: String
var _port: int
var _player_name: String
var _connection: Connection
# Each room-mate's playback, by id.
var _players := {}
# Counts calls of `join` and `leave`, which shows whether a handler made one.
var _epoch := 0
var _rejoin_attempts := 0
var _rejoin_at_ms := -1
var _last_frame_us := 0
# Its own, so as not to disturb a game's seeded sequence.
var _random := RandomNumberGenerator.new()


func _init() -> void:
	# The relay cuts off a player who stops reading, so a paused game must go on.
	pause_mode = PAUSE_MODE_PROCESS
	_random.randomize()


func _process(_delta: float) -> void:
	if _rejoin_at_ms >= 0 and OS.get_ticks_msec() >= _rejoin_at_ms:
		_dial()
	if _connection:
		_poll()
	_play()


# Leaves the present relay, if any. Ends in `joined` or `failed`, on a later frame.
func join(host: String, port: int, player_name: String) -> void:
	_reset()
	_host = host
	_port = port
	_player_name = player_name
	_dial()
	_forget_players()


func leave() -> void:
	_reset()
	_forget_players()


# Returns null if the update is on its way.
func send_transform(transform: Transform) -> Failure:
	return send_bytes(var2bytes(transform))


# Returns null if the update is on its way.
func send_bytes(bytes: PoolByteArray) -> Failure:
	if not _connection or not _connection.is_ready:
		return Failure.new("not_joined", "The client is not in a room.")
	return _connection.send(bytes)


func _reset() -> void:
	_epoch += 1
	_connection = null
	_rejoin_attempts = 0
	_rejoin_at_ms = -1


func _dial() -> void:
	_rejoin_at_ms = -1
	_connection = Connection.new(_host, _port, _player_name, timeout_s)


func _poll() -> void:
	var epoch := _epoch
	for news in _connection.poll():
		_report(news[0], news[1], news[2])
		if epoch != _epoch:
			return
	if _connection.failure:
		_end(_connection)


func _report(kind: int, id: String, bytes: PoolByteArray) -> void:
	if kind == Wire.Kind.READY:
		emit_signal("joined", id)
	elif kind == Wire.Kind.JOIN and not _players.has(id):
		_players[id] = Playback.new()
		emit_signal("player_joined", id, Names.decode(bytes))
	elif kind == Wire.Kind.QUIT and _players.erase(id):
		emit_signal("player_left", id)
	elif kind == Wire.Kind.UPDATE and _players.has(id):
		if Wire.is_transform(bytes):
			_players[id].push(bytes2var(bytes), playback_delay_s)
		else:
			emit_signal("bytes_received", id, bytes)


func _end(ended: Connection) -> void:
	var epoch := _epoch
	_connection = null
	_forget_players()
	if epoch != _epoch:
		return
	# Only a stay that lasted restarts the backoff, or a relay that drops everyone would be hammered.
	if ended.is_ready and ended.has_outlasted_timeout():
		_rejoin_attempts = 0
	var has_joined := ended.is_ready or _rejoin_attempts > 0
	if not has_joined or _rejoin_attempts >= max_rejoin_attempts:
		emit_signal("failed", ended.failure)
		return
	# Players dropped together should not all come back in the same instant.
	var spread := _random.randf_range(0.75, 1.0)
	var wait_s := min(FIRST_WAIT_S * pow(2, _rejoin_attempts), LONGEST_WAIT_S) * spread
	_rejoin_attempts += 1
	_rejoin_at_ms = OS.get_ticks_msec() + int(wait_s * 1000)
	emit_signal("rejoining", ended.failure, wait_s)


func _forget_players() -> void:
	for id in _players.keys():
		if _players.erase(id):
			emit_signal("player_left", id)


# On the real clock: other players do not slow down with this game's `Engine.time_scale`.
func _play() -> void:
	var now_us := OS.get_ticks_usec()
	var elapsed_s := (now_us - _last_frame_us) / 1e6
	_last_frame_us = now_us
	for id in _players.keys():
		if _players.has(id) and _players[id].advance(elapsed_s):
			emit_signal("player_moved", id, _players[id].current())
