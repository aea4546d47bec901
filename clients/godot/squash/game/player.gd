class_name SquashPlayer
extends CharacterBody3D
## A player's body. Its authority moves it, and its RoomletTransform shows that to the others. That
## is its own player, or else a dedicated server, which then gets only the player's controls.

## Only on the authority's side, which judges by what it sees.
signal landed_on(victim: Node3D)

const SPEED := 7.0
const ACCELERATION := 45.0
const GRAVITY := 30.0
const JUMP_SPEED := 11.5
const BOUNCE_SPEED := 10.0
const SHOVE_SPEED := 11.0
const REACH := 1.05
# Two players each see the other a little late, and could climb on each other for ever.
const HIGHEST_VICTIM := 2.0
const FLAT_MS := 2000.0
# Time to get away after getting up.
const SAFE_MS := 1000.0

## The owner's id in the room. Unlike a peer id, it stays the same when the host changes.
var id: int
## By the relay's clock. The host sets it, and the MultiplayerSynchronizer sends it.
var flat_until_ms := 0.0
var points := 3
var height := 1.2
var color: Color:
	get:
		return SquashTeams.color_of(info)
## Name and team.
var info: RoomletPlayer
var _room: RoomletRoom
var _stick := Vector2.ZERO
var _is_jumping := false


func _enter_tree() -> void:
	_room = (multiplayer.multiplayer_peer as RoomletPeer).room
	# A player can leave while their spawn is on its way.
	info = _room.players.get(id, RoomletPlayer.new())
	# The owner says where the body is, but the host says whether it is flat.
	$MultiplayerSynchronizer.set_multiplayer_authority(1)


func _ready() -> void:
	if _room.mode and is_mine():
		_room.tick.connect(_send_controls.unbind(1))


func _physics_process(delta: float) -> void:
	if is_mine():
		_read_controls()
	if not is_multiplayer_authority():
		return
	var stick := Vector2.ZERO if is_flat() or info.away else _stick
	var run := Vector2(velocity.x, velocity.z).move_toward(stick * SPEED, ACCELERATION * delta)
	velocity = Vector3(run.x, velocity.y - GRAVITY * delta, run.y)
	if _is_jumping and is_on_floor() and not is_flat():
		velocity.y = JUMP_SPEED
	if stick:
		rotation.y = lerp_angle(rotation.y, atan2(stick.x, stick.y), 14 * delta)
	move_and_slide()
	# A group would have the bodies of the server's other matches too.
	for other: Node3D in get_parent().get_children():
		if other != self and other.position.y < HIGHEST_VICTIM and not is_flat():
			_touch(other)


func is_mine() -> bool:
	return id == _room.me


func is_flat() -> bool:
	return _room.client.now() < flat_until_ms


func is_prey_of(stomper: SquashPlayer) -> bool:
	var is_rival := SquashTeams.of(info) != SquashTeams.of(stomper.info)
	return is_rival and not info.away and _room.client.now() > flat_until_ms + SAFE_MS


## Host only.
func squash() -> void:
	flat_until_ms = _room.client.now() + FLAT_MS


func _read_controls() -> void:
	# The keys belong to the chat or a button while one has the focus.
	var has_keys := not get_viewport().gui_get_focus_owner()
	_stick = Input.get_vector(&"left", &"right", &"up", &"down") if has_keys else Vector2.ZERO
	_is_jumping = has_keys and Input.is_action_pressed(&"jump")


func _send_controls() -> void:
	_steer.rpc_id(1, _stick, _is_jumping)


# A cheater can call this on any body, with any values.
@rpc("any_peer", "unreliable_ordered")
func _steer(stick: Vector2, is_jumping: bool) -> void:
	if _room.mode and multiplayer.get_remote_sender_id() == id and stick.is_finite():
		_stick = stick.limit_length()
		_is_jumping = is_jumping


func _touch(other: Node3D) -> void:
	var offset := position - other.position
	var sideways := Vector3(offset.x, 0, offset.z)
	if sideways.length() > REACH or offset.y > other.height or offset.y < -0.3:
		return
	if velocity.y < 0 and offset.y > 0.2:
		velocity.y = BOUNCE_SPEED
		if other.is_prey_of(self):
			landed_on.emit(other)
	elif is_on_floor() and other is SquashCreep:
		velocity = sideways.normalized() * SHOVE_SPEED
