extends Node
# Counts what a client gets, so that a peer cannot look faster by delivering less.

var _bodies: Array[Node3D] = []
var _poses: Array[Transform3D] = []
# For each node, the updates that have arrived, and the frames in which it has moved.
var _updates: Array[int] = []
var _moves: Array[int] = []
# A RoomletTransform has no signal for an update, so the host's State is watched in its place.
var _state := {}
var _keys := []
var _values := []


func _process(_delta: float) -> void:
	for index: int in _bodies.size():
		if _bodies[index].transform != _poses[index]:
			_poses[index] = _bodies[index].transform
			_moves[index] += 1
		if _state and _state[_keys[index]] != _values[index]:
			_values[index] = _state[_keys[index]]
			_updates[index] += 1


func watch(bodies: Array[Node3D]) -> void:
	_bodies = bodies
	_poses.resize(bodies.size())
	_updates.resize(bodies.size())
	_moves.resize(bodies.size())
	for index: int in bodies.size():
		var carrier := bodies[index].get_node(^"Carrier")
		if carrier is MultiplayerSynchronizer:
			carrier.synchronized.connect(func() -> void: _updates[index] += 1)
	var peer := bodies[0].multiplayer.multiplayer_peer as RoomletPeer
	if peer:
		_state = peer.room._seat.reserved(peer.room.host)
		_keys = _state.keys()
		_values = _state.values()


func fewest_updates() -> int:
	return _updates.min() if _updates else 0


func fewest_moves() -> int:
	return _moves.min() if _moves else 0
