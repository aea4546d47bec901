extends RefCounted
# The mirror's part for State, positions and what is in view.

const _Frame := preload("frame.gd")
const _Seat := preload("seat.gd")
const _Wire := preload("wire.gd")

var _room: RoomletRoom
var _seat: _Seat
# The room's key that last went out of view, as one does just before its deletion.
var _last_hidden := -1


func _init(room: RoomletRoom, seat: _Seat) -> void:
	_room = room
	_seat = seat


# Whether a player is in view with no notice to say so.
func always_sees(id: int) -> bool:
	return _room.me in [id, _Wire.HOST] or not (_room.cell_size or _room.host_only)


# What is there now, as steps that each emit a signal if it is still so.
func snapshot() -> Array[Callable]:
	var steps: Array[Callable] = []
	for key: int in _room.keys_in_view:
		steps.append(_room.key_entered_view.emit.bind(key))
	for player: RoomletPlayer in _room.players.values():
		if player.in_view and not always_sees(player.id):
			steps.append(_room.player_entered_view.emit.bind(player))
	for owner: int in [_Wire.HOST] + _room.players.keys():
		var state := _state_of(owner)
		for key: int in state:
			steps.append(_emit_if_unchanged.bind(owner, key, state[key]))
	return steps


func receive(frame: _Frame) -> void:
	var owner := _Wire.HOST if frame.is_of_room() else frame.peer
	var key := frame.channel
	if owner != _Wire.HOST and owner not in _room.players:
		return
	# A value from the relay can cross with a newer write of our own.
	var is_ours := _room.is_host() if owner == _Wire.HOST else owner == _room.me
	if is_ours and frame.bundled != null:
		for each: _Frame in frame.unbundle():
			receive(each)
		return
	if is_ours and _seat.session.sender.is_writing(_Wire.state_id(frame.mode, key)):
		return
	_room._place(owner, key, frame.position)
	if frame.kind == _Wire.Kind.DELETE:
		_delete(owner, key)
	elif key >= _Wire.FIRST_RESERVED:
		var values: Dictionary = frame.bundled if frame.bundled != null else {key: frame.body}
		_seat.reserved(owner).merge(values, true)
		_seat.reserved_state.emit(values.values(), owner)
	else:
		_state_of(owner)[key] = frame.body
		_emit(owner, key, frame.body)


func change_view(notice: Dictionary, in_view: bool) -> void:
	if "key" in notice:
		_change_key_view(notice.key as int, in_view)
		return
	var player: RoomletPlayer = _room.players.get(notice.id)
	if not player:
		return
	player.in_view = in_view
	if in_view:
		_room.player_entered_view.emit(player)
	else:
		player.state.clear()
		player.position = null
		for key: int in _seat.reserved(player.id).keys():
			_forget_reserved(player.id, key)
		_room.player_exited_view.emit(player)


# For one who was the host, and so had every placed key.
func forget_unseen_keys() -> void:
	for key: int in _room._positions.keys():
		if _room.cell_size and key not in _room.keys_in_view:
			_forget_key(key)


func _change_key_view(key: int, in_view: bool) -> void:
	if key >= _Wire.FIRST_RESERVED:
		if not in_view:
			_forget_reserved(_Wire.HOST, key)
	elif in_view:
		_room.keys_in_view[key] = true
		_room.key_entered_view.emit(key)
	else:
		_room.keys_in_view.erase(key)
		if not _room.is_host():
			_forget_key(key)
			_last_hidden = key
		_room.key_exited_view.emit(key)


func _forget_key(key: int) -> void:
	_room.state.erase(key)
	_room._positions.erase(key)


func _forget_reserved(owner: int, key: int) -> void:
	var bytes: Variant = _seat.reserved(owner).get(key)
	if _seat.reserved(owner).erase(key):
		_seat.reserved_state_hidden.emit(bytes, owner)


func _delete(owner: int, key: int) -> void:
	if key >= _Wire.FIRST_RESERVED:
		_seat.reserved(owner).erase(key)
	elif owner != _Wire.HOST:
		if _state_of(owner).erase(key):
			_room.state_deleted.emit(key, owner)
	elif _room.state.erase(key) or key == _last_hidden:
		_last_hidden = -1
		_room.room_state_deleted.emit(key)


func _state_of(owner: int) -> Dictionary:
	return _room.state if owner == _Wire.HOST else _room.players[owner].state


func _emit_if_unchanged(owner: int, key: int, bytes: PackedByteArray) -> void:
	if _state_of(owner).get(key) == bytes:
		_emit(owner, key, bytes)


func _emit(owner: int, key: int, bytes: PackedByteArray) -> void:
	if owner == _Wire.HOST:
		_room.room_state_changed.emit(key, bytes)
	else:
		_room.state_changed.emit(key, bytes, owner)
