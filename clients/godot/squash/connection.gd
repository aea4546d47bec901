class_name SquashConnection
extends Node
## Connects to the relay, gets into a room, and runs Godot's multiplayer in it.

signal entered(room: RoomletRoom)
## [param why] is a sentence for the player, or empty if they chose to leave.
signal left(why: String)

const GAME := "squash"
const VERSION := "1"
## The mode that the dedicated server runs.
const MODE := "garden"
## Each RoomletTransform sends on the room's ticks, which saves the relay work.
const TICK_RATE := 20

var client := RoomletClient.new()
var _relay := ""


## Connects, or only changes the name if this relay is connected already.
func open(relay: String, player_name: String) -> RoomletError:
	if client.is_open() and relay == _relay:
		return await client.update({name = player_name})
	client.close()
	_relay = relay
	return await client.open(relay, {game = GAME, version = VERSION, name = player_name})


func create() -> RoomletError:
	return _enter(await client.create(_room_options("%s's garden" % client.name)))


func join(code: String) -> RoomletError:
	return _enter(await client.join(code))


func join_or_create(room_name: String) -> RoomletError:
	return _enter(await client.join_or_create(room_name, _room_options(room_name)))


func quick_match() -> RoomletError:
	return _enter(await client.quick_match({mode = MODE}))


func _room_options(title: String) -> Dictionary:
	return {
		tick_rate = TICK_RATE,
		host_migration = true,
		# The creeps stand still for this long when the host crashes.
		host_grace_ms = 3000,
		properties = {title = title, seconds = SquashMatch.DEFAULT_SECONDS},
	}


func _enter(error: RoomletError) -> RoomletError:
	if error:
		return error
	# On a server, paths start at the match. Here they must then start at the Room scene's parent.
	multiplayer.root_path = get_parent().get_path() if client.room.mode else ^"/root"
	# Already in the lobby, since any player may become the host, whose peer the others wait for.
	var peer := RoomletPeer.new(client.room)
	multiplayer.multiplayer_peer = peer
	client.room.left.connect(_on_room_left, CONNECT_ONE_SHOT)
	entered.emit(client.room)
	return null


func _on_room_left(error: RoomletError) -> void:
	# A peer that fails leaves the room, and then it is the one that knows why.
	var peer := multiplayer.multiplayer_peer as RoomletPeer
	var result: Variant = peer.room.result
	left.emit(result.summary if result else _explain(peer.error if peer.error else error))
	multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()


func _explain(error: RoomletError) -> String:
	match error.code:
		"left", "quit":
			return ""
		"kicked":
			return "The host removed you from the room. %s" % error.message
		"resume_failed":
			return "The room has ended, or the relay no longer has your seat."
	return "You are out of the room. %s" % error.message
