class_name RoomletTransform
extends Node
## Makes its parent, a [Node2D] or [Node3D], move smoothly for all players.
##
## The node's multiplayer authority sends its transform as State, so a newcomer sees it at once and
## a slow link gets no backlog. The others play it back a little in the past, by as much as their
## link needs. The node must have the same path for all players. A negative scale, such as
## [code]scale.x = -1[/code], flips the node at once.
## [br][br]
## In a room with a grid, the node's global position is also its authority's: x and y in 2D, x and z
## in 3D. Each node of a dedicated host has a position of its own. A node that is out of view stays
## where it was last seen, and snaps when it is back.

## [member in_view] changed.
signal view_changed(is_in_view: bool)

const _Feed := preload("internal/transform_feed.gd")
const _Group := preload("internal/transform_group.gd")
const _Track := preload("internal/track.gd")
const _Track2D := preload("internal/track_2d.gd")
const _Track3D := preload("internal/track_3d.gd")

# No node has this authority, so the next frame looks the room and the author up again.
const _STALE := 1 << 32
# Playback stays an update and a half behind the link: this much at one update a second.
const _MARGIN_MS := 1500.0

## How often the authority sends, while the node moves. It does so on the room's ticks, if the room
## has at least so many.
@export_range(1, 60) var updates_per_second := 20
## A longer step between two updates is a jump, and is not smoothed. 0 means 300 pixels or 5 metres.
@export var snap_distance := 0.0:
	set(value):
		snap_distance = value
		if _track:
			_track.snap_distance = value
## In a room with a grid, whether this node says where its authority is. Of a player's several such
## nodes, the first does. The others are seen wherever that one is.
@export var is_avatar := true

## For a game without a [RoomletPeer]: the room. The node's authority is then a player's id, or 1
## for the host. Only State is used, so the node plays on after a [signal RoomletClient.gap].
var room: RoomletRoom:
	set(value):
		room = value
		_mark_stale()
## Whether the node's transform is known here. If not, the node stays put, and a game may hide it.
var in_view: bool:
	get:
		return _in_view

var _in_view := false
var _group := _Group.new()
# The node's authority when the room and the author were last looked up.
var _authority := _STALE
# These three are null while there is no room to play in.
var _its_room: RoomletRoom
var _feed: _Feed
var _track: _Track
var _is_ours := false
var _tag := 0
var _jumps := 0
# The last transform and position.
var _sent := []
# The seconds until the next update, or INF while the room's ticks decide.
var _wait := 0.0
# The last update that a tick has sent, counted at `updates_per_second` from the room's tick 0.
var _update := -1


func _ready() -> void:
	if get_parent() is not Node2D and get_parent() is not Node3D:
		push_error("roomlet: the parent of %s must be a Node2D or a Node3D." % get_path())
		set_process(false)


func _exit_tree() -> void:
	_mark_stale()
	_follow(null, 0)


func _process(delta: float) -> void:
	if _group.frame != Engine.get_process_frames():
		_look_for_room()
	if get_multiplayer_authority() != _authority:
		_attach()
	if _is_ours:
		_send_if_due(delta)
	elif _track:
		_track.play(_group.now_ms, _MARGIN_MS / updates_per_second, delta)


## Call this on the authority when the node teleports. The others then snap, however short the jump.
func snap() -> void:
	_jumps += 1


func _mark_stale() -> void:
	_authority = _STALE


# Returns the room to play in, or null, and tells the group.
func _look_for_room() -> RoomletRoom:
	var peer := multiplayer.multiplayer_peer as RoomletPeer
	var its_room := peer.room if peer and not room else room
	if not its_room or not its_room.active:
		_group.note(null, 0)
		return null
	_group.note(its_room, peer.player_id(1) if peer else its_room.host)
	return its_room


func _attach() -> void:
	var source := room as Object if room else multiplayer
	if not source.has_meta(&"_roomlet_transforms"):
		source.set_meta(&"_roomlet_transforms", _Group.new())
	if _group.changed.is_connected(_mark_stale):
		_group.changed.disconnect(_mark_stale)
	_group = source.get_meta(&"_roomlet_transforms")
	_group.changed.connect(_mark_stale)
	var its_room := _look_for_room()
	_authority = get_multiplayer_authority()
	if its_room:
		_follow(its_room, _group.host if _authority == 1 else _authority)
	else:
		_follow(null, 0)


func _follow(its_room: RoomletRoom, author: int) -> void:
	if its_room == _its_room and (not _track or author == _track.author):
		return
	if _feed:
		_feed.release(_tag)
	if _its_room and _its_room.tick.is_connected(_on_tick):
		_its_room.tick.disconnect(_on_tick)
	_its_room = null
	_feed = null
	_track = null
	_is_ours = false
	_sent = []
	_wait = 0
	_set_in_view(false)
	# A handler of the view may have taken the node out of the tree.
	if not its_room or not is_inside_tree():
		return
	if not its_room.has_meta(&"transform_feed"):
		its_room.set_meta(&"transform_feed", _Feed.new(its_room._seat))
	_its_room = its_room
	_feed = its_room.get_meta(&"transform_feed")
	_is_ours = author == its_room.me
	if _is_ours and its_room.tick_rate:
		its_room.tick.connect(_on_tick)
	if get_parent() is Node2D:
		_track = _Track2D.new(get_parent() as Node2D)
	else:
		_track = _Track3D.new(get_parent() as Node3D)
	_track.author = author
	_track.snap_distance = snap_distance
	_track.view_changed.connect(_set_in_view)
	var root: NodePath = multiplayer.get(&"root_path")
	_tag = str(get_node(root).get_path_to(self)).md5_buffer().decode_s64(0)
	_feed.listen(_tag, _track)


func _set_in_view(value: bool) -> void:
	if value != _in_view:
		_in_view = value
		view_changed.emit(value)


func _send_if_due(delta: float) -> void:
	_wait = maxf(_wait - delta, -delta)
	if _wait <= 0 and _send():
		_wait += 1.0 / updates_per_second


func _on_tick(number: int) -> void:
	# An earlier handler of this tick may have taken the node out of the tree.
	if not _is_ours:
		return
	# The others play back by `updates_per_second`, and would run dry between slower ticks.
	if _its_room.tick_rate < updates_per_second:
		_wait = minf(_wait, 1.0 / updates_per_second)
		return
	_wait = INF
	# Nodes of the same rate pick the same ticks, whoever sends them.
	var update := floori(float(number) * updates_per_second / _its_room.tick_rate)
	if update != _update and is_processing() and can_process():
		_update = update
		_send()


# Returns false if the node has not moved.
func _send() -> bool:
	var transform: Variant = get_parent().get(&"transform")
	var place: Variant = null
	if _its_room.cell_size and _feed.claim_place(_tag, is_avatar):
		var at: Variant = get_parent().get(&"global_position")
		place = Vector2(at.x as float, at.z as float) if at is Vector3 else at
	if _sent == [transform, place]:
		return false
	if not _feed.write(_tag, _track, _jumps, place):
		_sent = [transform, place]
		if place != null and _its_room.me in _its_room.players:
			_its_room.players[_its_room.me].position = place
	_set_in_view(true)
	return true
