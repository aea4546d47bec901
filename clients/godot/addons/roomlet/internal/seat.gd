extends RefCounted
# Our place in a room: all that is sent from it, for RoomletRoom and the addon's other classes.

# Whoever holds messages back should send them now, to keep their order.
signal sending
# The same for a kick or a lock, which needs to follow only what was sent to the one who is kicked.
signal excluding(kicked_id: int)
# We are about to leave or to hand the room over: the last chance to write its State.
signal yielding
# The game is quitting: the last chance for what it sent in earlier steps.
@warning_ignore("unused_signal")
signal exiting
signal leave_answered
# There was a gap, and the room is about to be brought up to date.
@warning_ignore("unused_signal")
signal events_lost
# For the channels and keys that games do not see.
@warning_ignore("unused_signal")
signal reserved_event(bytes: PackedByteArray, from: int, channel: int)
@warning_ignore("unused_signal")
signal reserved_state(values: Array, owner: int)
@warning_ignore("unused_signal")
signal reserved_state_hidden(last_bytes: PackedByteArray, owner: int)

const _Requests := preload("requests.gd")
const _Session := preload("session.gd")
const _Wire := preload("wire.gd")

var session: _Session
# While we are in the room, this keeps the connection alive for a game that kept only the room.
var client: RoomletClient
var me: int
var leaving := false
# While there is a RoomletPeer, this returns how much it has yet to give the session.
var held_bytes: Callable
var _requests: _Requests
var _reserved: Dictionary[int, Dictionary] = {}


func _init(its_client: RoomletClient, its_session: _Session, requests: _Requests, id: int) -> void:
	client = its_client
	session = its_session
	_requests = requests
	me = id


func is_active() -> bool:
	return client != null and not leaving


func ask(type: String, options := {}) -> RoomletError:
	if not is_active():
		return _Requests.outside()
	if type == "leave" or type == "hand_over":
		yielding.emit()
	if type == "kick" or options.keys() == ["locked"]:
		excluding.emit(options.get("player", 0))
	else:
		sending.emit()
	leaving = type == "leave"
	var page := await _requests.ask(type, options, _Requests.About.ROOM)
	if type == "leave":
		leave_answered.emit()
	return page.error


func send(frame: PackedByteArray) -> RoomletError:
	return session.send(frame) if is_active() else _Requests.outside()


# Writes a key of `owner`, which is `me` or Wire.HOST, both at the relay and in its copy `state`.
func write(
	state: Dictionary, owner: int, key: int, bytes: Variant, position: Variant = null
) -> RoomletError:
	var mode := int(owner == _Wire.HOST)
	var error: RoomletError
	if bytes == null:
		error = send(_Wire.encode(_Wire.Kind.DELETE, mode, key, 0))
		if not error:
			state.erase(key)
	else:
		error = send(_Wire.state(mode, key, bytes as PackedByteArray, position))
		if not error:
			state[key] = bytes.duplicate()
	return error


func reserved(owner: int) -> Dictionary:
	return _reserved.get_or_add(owner, {})


# A reserved key that `owner` does not use, or -1.
func free_key(owner: int) -> int:
	var state := reserved(owner)
	for key: int in range(_Wire.FIRST_RESERVED, _Wire.LAST_RESERVED + 1):
		if key not in state:
			return key
	return -1


func forget(owner: int) -> void:
	_reserved.erase(owner)
