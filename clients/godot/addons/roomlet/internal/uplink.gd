extends RefCounted
# Puts a RoomletPeer's messages in frames, each as few times as the relay's audiences allow.

# A reliable message could not be queued.
signal overflowed(error: RoomletError)

const _Message := preload("peer_message.gd")
const _Seat := preload("seat.gd")
const _Wire := preload("wire.gd")

# Who heeds a broadcast of ours.
var audience: Dictionary[int, bool] = {}
var _seat: _Seat
var _stamp := 0
# Whether the last message was unreliable.
var _was_unreliable := false
# A smaller message might still fit, and would leave a hole in the order.
var _has_overflowed := false


func _init(seat: _Seat) -> void:
	_seat = seat


func has_spare() -> bool:
	return _seat.is_active() and _seat.session.online and _seat.session.sender.outbox.has_spare()


# For a reliable message.
func send(message: PackedByteArray, ids: Array) -> void:
	var frames: Array[PackedByteArray] = []
	_address(frames, _Wire.Kind.EVENT, _reliable_channel(), message, ids)
	for frame: PackedByteArray in frames:
		_upload(frame)


# For messages that may be dropped, each with its own ids. A host has many in every frame, so they
# go through the layers below together.
func send_unreliable(messages: Array[PackedByteArray], receivers: Array[Array]) -> void:
	if _has_overflowed or not _seat.is_active():
		return
	_was_unreliable = true
	var frames: Array[PackedByteArray] = []
	var channel := _Wire.FIRST_RESERVED + _stamp
	for index: int in messages.size():
		_address(frames, _Wire.Kind.UNRELIABLE, channel, messages[index], receivers[index])
	_seat.session.send_unreliable(frames)


# An id of 0 is everyone else in the room.
func tell(id: int, type: _Message.Type, numbers := []) -> void:
	var to := _Wire.To.PLAYER if id else _Wire.To.OTHERS
	var message := _Message.notice(type, numbers)
	_upload(_Wire.encode(_Wire.Kind.EVENT, to, _reliable_channel(), id, message))


# Adds to `frames` those that take a message to `ids`. The relay can leave out one player. A smaller
# group is sent to one by one, since the rest must not get the bytes.
func _address(
	frames: Array[PackedByteArray], kind: int, channel: int, message: PackedByteArray, ids: Array
) -> void:
	if ids.size() < 2 or audience.size() - ids.size() not in [0, 1]:
		for id: int in ids:
			frames.append(_Wire.encode(kind, _Wire.To.PLAYER, channel, id, message))
	elif ids.size() == audience.size():
		frames.append(_Wire.encode(kind, _Wire.To.OTHERS, channel, 0, message))
	else:
		var others := audience.duplicate()
		for id: int in ids:
			others.erase(id)
		frames.append(_Wire.encode(kind, _Wire.To.EXCEPT, channel, others.keys()[0], message))


func _reliable_channel() -> int:
	if _was_unreliable:
		_was_unreliable = false
		_stamp = (_stamp + 1) % _Message.STAMPS
	return _Wire.FIRST_RESERVED + _stamp


func _upload(frame: PackedByteArray) -> void:
	if _has_overflowed or not _seat.is_active():
		return
	var error := _seat.session.send(frame)
	if error:
		_has_overflowed = true
		overflowed.emit(error)
