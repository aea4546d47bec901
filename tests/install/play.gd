extends SceneTree
## scripts/check-release copies this into an empty project that has the addon, and gives it a
## relay's address and an operator's ticket.

const GAME := "release"

var _address := OS.get_cmdline_user_args()[0]


func _initialize() -> void:
	await process_frame
	var error := await _play_in_a_room()
	if not error:
		error = await _play_on_a_server()
	if error:
		printerr(error.message)
	quit(1 if error else 0)


func _play_in_a_room() -> RoomletError:
	var clients: Array[RoomletClient] = [RoomletClient.new(), RoomletClient.new()]
	for client in clients:
		var error := await _enter(client, {})
		if error:
			return error
	clients[1].room.send("played through the addon".to_utf8_buffer())
	var event: Array = await clients[0].room.event_received
	print(event[0].get_string_from_utf8())
	return null


func _play_on_a_server() -> RoomletError:
	var server := RoomletServer.new()
	root.add_child(server)
	var modes := {echo = {scene = load("res://echo.tscn")}}
	var ticket := OS.get_cmdline_user_args()[1]
	var error := await server.serve(_address, {game = GAME, ticket = ticket, modes = modes})
	var client := RoomletClient.new()
	if not error:
		error = await _enter(client, {mode = "echo"})
	if error:
		return error
	var answer := await client.room.request("echo", {text = "played on the addon's server"})
	print(answer.value)
	return answer.error


func _enter(client: RoomletClient, room_options: Dictionary) -> RoomletError:
	var error := await client.open(_address, {game = GAME})
	return error if error else await client.quick_match(room_options)
