extends RefCounted
# What a match's server and its players say to each other, beside the game's own messages. Each is
# a JSON object, in an event on a reserved channel.

# Only a server hears these two.
@warning_ignore("unused_signal")
signal applicant_arrived(notice: Dictionary)
signal request_arrived(body: PackedByteArray, from: int)

const _Frame := preload("frame.gd")
const _Json := preload("json.gd")
const _Life := preload("life.gd")
const _Seat := preload("seat.gd")
const _Wire := preload("wire.gd")

const REQUEST := _Wire.FIRST_MATCH_CHANNEL
const ANSWER := REQUEST + 1
const RESULT := REQUEST + 2
# A server ignores a larger request, and those past so many of one player's that are waiting.
const MAX_REQUEST_BYTES := 4096
const MAX_OPEN_REQUESTS := 64
# This outlasts a reconnect.
const TIMEOUT_MS := 60_000


class _Open:
	signal answered(answer: RoomletAnswer)


var _seat: _Seat
# The start differs in each run, so that an answer to the run before a reload fits no request.
var _number := int(Time.get_unix_time_from_system() * 1000)
var _open: Dictionary[int, _Open] = {}


func _init(seat: _Seat) -> void:
	_seat = seat


static func carries(frame: _Frame) -> bool:
	return frame.channel >= REQUEST and frame.channel <= RESULT


func request(name: String, data: Dictionary, timeout_ms: float) -> RoomletAnswer:
	_number += 1
	var message := {"id": _number, "name": name, "data": data}
	var error := _check_limits(message)
	if not error:
		error = send(REQUEST, message, _Wire.HOST)
	if error:
		return RoomletAnswer.new(null, error)
	var open := _Open.new()
	_open[_number] = open
	var late := RoomletError.new("server_silent", 'The server did not answer "%s" in time.' % name)
	var timer := _Life.tree().create_timer(timeout_ms / 1000, true, false, true)
	timer.timeout.connect(_finish.bind(_number, RoomletAnswer.new(null, late)))
	return await open.answered


# With no `peer`, it goes to all others.
func send(channel: int, message: Dictionary, peer := 0) -> RoomletError:
	_seat.sending.emit()
	var to := _Wire.To.PLAYER if peer else _Wire.To.OTHERS
	return _seat.send(_Wire.encode(_Wire.Kind.EVENT, to, channel, peer, _Json.encode(message)))


func receive(room: RoomletRoom, frame: _Frame) -> void:
	# Where players reach each other, one could pose as the server.
	var is_request := frame.channel == REQUEST
	if not room.mode or (room.me if is_request else frame.peer) != _Wire.HOST:
		return
	if is_request:
		request_arrived.emit(frame.body, frame.peer)
		return
	var message := _Json.decode(frame.body)
	if frame.channel == ANSWER:
		var error := _Wire.error_from(message) if "code" in message else null
		_finish(message.get("id", 0) as int, RoomletAnswer.new(message.get("value"), error))
	else:
		room.result = message.get("result")
		room.ended.emit(room.result)


func fail_all(error: RoomletError) -> void:
	for number: int in _open.keys():
		_finish(number, RoomletAnswer.new(null, error))


func _check_limits(message: Dictionary) -> RoomletError:
	if _Json.encode(message).size() > MAX_REQUEST_BYTES:
		return RoomletError.new(
			"too_large", "A request may have %d bytes of JSON." % MAX_REQUEST_BYTES
		)
	if _open.size() == MAX_OPEN_REQUESTS:
		return RoomletError.new("queue_full", "Too many requests are unanswered.")
	return null


func _finish(number: int, answer: RoomletAnswer) -> void:
	var open: _Open = _open.get(number)
	if _open.erase(number):
		open.answered.emit(answer)
