extends Node
# The nodes that the host moves and turns on every frame, and that the clients follow.

var bodies: Array[Node3D] = []
var _seconds := 0.0


func _process(delta: float) -> void:
	_seconds += delta
	for index: int in bodies.size():
		var turned := Transform3D(Basis(Vector3.UP, _seconds + index))
		bodies[index].transform = turned.translated_local(Vector3(5, index, 0))


func fill(count: int, with_transforms: bool) -> void:
	for index: int in count:
		var body := Node3D.new()
		body.name = str(index)
		var carrier := RoomletTransform.new() as Node if with_transforms else _synchronizer()
		carrier.name = "Carrier"
		body.add_child(carrier)
		add_child(body)
		bodies.append(body)


# Whether every node has had an update.
func has_arrived() -> bool:
	return bodies.all(func(body: Node3D) -> bool: return body.position != Vector3.ZERO)


func _synchronizer() -> Node:
	var synchronizer := MultiplayerSynchronizer.new()
	synchronizer.replication_config = SceneReplicationConfig.new()
	synchronizer.replication_config.add_property(^".:transform")
	return synchronizer
