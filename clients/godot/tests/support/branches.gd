extends "player.gd"
# The scope of a Godot that runs a whole match, with a branch of the tree for each peer.

const Branch := preload("branch.gd")

var branches: Array:
	get:
		return vars.get_or_add("branches", [])


# An empty address means ENet. The first branch is the host.
func add_branch(address: String, prepare := Callable()) -> Branch:
	var branch := Branch.new()
	get_parent().add_child(branch, true)
	var api := SceneMultiplayer.new()
	get_tree().set_multiplayer(api, branch.get_path())
	if prepare:
		prepare.call(branch)
	branches.append(branch)
	api.multiplayer_peer = _roomlet_peer(address) if address else _enet_peer()
	if address:
		await api.multiplayer_peer.room_entered
	return branch


func start(address: String, count: int, prepare := Callable()):
	for _index in count:
		await add_branch(address, prepare)
	await until(func(): return branches.all(func(each): return each.peer_count() == count - 1))
	# The engine names a node by a number only once each receiver has confirmed it.
	for branch in branches:
		branch.say.rpc("hello")
	await until(func(): return branches.all(func(each): return each.heard.size() == count - 1))
	for branch in branches:
		branch.heard = []


# A frozen branch neither sends nor reads, like a game that runs no frames.
func freeze(frozen: Branch, is_frozen := true):
	if get_tree().multiplayer_poll:
		get_tree().multiplayer_poll = false
		for branch in branches:
			branch.polls = true
			if branch.multiplayer.multiplayer_peer is RoomletPeer:
				var its_client: RoomletClient = branch.multiplayer.multiplayer_peer.room.client
				get_tree().process_frame.disconnect(its_client.poll)
	frozen.polls = not is_frozen


func _roomlet_peer(address: String) -> MultiplayerPeer:
	if branches.size() == 1:
		return RoomletPeer.create(address, {game = "test"})
	var code: String = branches[0].multiplayer.multiplayer_peer.room.code
	return RoomletPeer.join(address, code, {game = "test"})


func _enet_peer() -> MultiplayerPeer:
	var enet := ENetMultiplayerPeer.new()
	enet.set_bind_ip("127.0.0.1")
	if branches.size() == 1:
		enet.create_server(0)
	else:
		var port: int = branches[0].multiplayer.multiplayer_peer.host.get_local_port()
		enet.create_client("127.0.0.1", port)
	return enet
