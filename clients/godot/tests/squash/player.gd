extends "screen.gd"
# What tests/godot/squash.test.js can do and see in the arena.

var world: RoomletWorld:
	get:
		return scene.get_node("Room/Match/World")


func bodies() -> Array:
	return world.get_children().filter(func(node): return node is SquashPlayer)


func names() -> Array:
	var found := bodies().map(func(node): return node.info.name)
	found.sort()
	return found


# A player's body by the player's name, or a creep by its node's.
func body(its_name: String) -> Node3D:
	for node in bodies():
		if node.info.name == its_name:
			return node
	return world.get_node_or_null(its_name)


func creeps() -> Array:
	return get_tree().get_nodes_in_group("creeps").map(func(node): return str(node.name))


# Waits until each of these creeps has walked two metres. A snap to a new place does not count.
func watch_walk(creep_names: Array):
	var walked := {}
	var places := {}
	while creep_names.any(func(creep): return walked.get(creep, 0.0) < 2):
		for creep in creep_names.filter(func(creep): return body(creep) != null):
			var step := body(creep).position.distance_to(places.get(creep, Vector3.INF))
			walked[creep] = walked.get(creep, 0.0) + (step if step < 0.5 else 0.0)
			places[creep] = body(creep).position
		await frames()


# Keeps our body over another, until `drop`. Aiming a jump would make the test depend on timing.
func hover(over: String, height: float):
	var me := body(room.client.name)
	_stop_hovering()
	me.set_physics_process(false)
	vars.target = body(over)
	var pin := RemoteTransform3D.new()
	pin.position.y = height
	pin.remote_path = me.get_path()
	vars.target.add_child(pin)
	vars.pin = pin


# It is exact, or an earlier jump that the host sees late could pass for the hover.
func is_over(upper: String, lower: String, height: float) -> bool:
	return body(upper).position.distance_to(body(lower).position + Vector3.UP * height) < 0.1


# Lets our body fall on what it hovers over, and returns the name and worth of what it hit.
func drop() -> Array:
	var me := body(room.client.name)
	var target: Node3D = vars.target
	_stop_hovering()
	# On the host a stomp is counted within `landed_on`, so both are listened to from the start.
	var hits := []
	var counted := []
	var on_landing := func(victim): hits.append([str(victim.name), victim.points])
	var on_count := func(where): counted.append(where)
	me.landed_on.connect(on_landing, CONNECT_ONE_SHOT)
	scene.get_node("Room/Match").stomped.connect(on_count.unbind(2), CONNECT_ONE_SHOT)
	me.set_physics_process(true)
	# A rival who is shoved can slip away from one try.
	while hits.is_empty():
		me.position = target.position + Vector3.UP * (target.height - 0.05)
		me.velocity = Vector3.DOWN
		await get_tree().physics_frame
	# The bounce could end on another victim. And a host that stalls could see us leave before it
	# reads the claim, so we stay until it has counted the stomp.
	me.set_physics_process(false)
	await until(func(): return not counted.is_empty())
	land()
	return hits[0]


# On the host. The others see a creep in the past, so only a still one is where they see it.
# It stands in the middle, away from the players. The creep that was held before walks on.
func hold_still(victim: String):
	for creep in get_tree().get_nodes_in_group("creeps"):
		creep.set_physics_process(creep.name != victim)
	if body(victim) is SquashCreep:
		body(victim).position = Vector3.ZERO


func land():
	var me := body(room.client.name)
	_stop_hovering()
	# Clear of the stumps, from which it could fall on something.
	me.position = Vector3(8 if SquashTeams.of(me.info) else -8, 0, room.me - 3)
	me.velocity = Vector3.ZERO
	me.set_physics_process(true)


func claim(victim: String):
	scene.get_node("Room/Match").rpc_id(1, "_claim_stomp", body(victim).name)


# Holds the gamepad's jump button. The match is not told of landings, so that none of them scores.
func hop():
	var landed_on: Signal = body(room.client.name).landed_on
	vars.on_landing = landed_on.get_connections()[0].callable
	landed_on.disconnect(vars.on_landing)
	pad(JOY_BUTTON_A, true)


func stop_hopping():
	pad(JOY_BUTTON_A, false)
	land()
	body(room.client.name).landed_on.connect(vars.on_landing)


func _stop_hovering():
	if is_instance_valid(vars.get("pin")):
		vars.pin.free()
