extends Spatial

const Client := preload("res://addons/roomlet_classic/client.gd")

export var host := "127.0.0.1"
export var port := 6753

var _client := Client.new()
var _boxes := {}
var _cube := CubeMesh.new()

onready var _me := _add_box()


func _ready() -> void:
	add_child(_client)
	for event in ["player_joined", "player_moved", "player_left", "failed"]:
		_client.connect(event, self, "_on_" + event)
	_client.join(host, port, "Ann")


func _physics_process(delta: float) -> void:
	var right := Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left")
	var up := Input.get_action_strength("ui_up") - Input.get_action_strength("ui_down")
	_me.translate(Vector3(right, up, 0) * 8 * delta)
	_client.send_transform(_me.transform)


func _add_box() -> MeshInstance:
	var box := MeshInstance.new()
	box.mesh = _cube
	add_child(box)
	return box


func _on_player_joined(id: String, player_name: String) -> void:
	print(player_name, " is here")
	_boxes[id] = _add_box()


func _on_player_moved(id: String, where: Transform) -> void:
	_boxes[id].transform = where


func _on_player_left(id: String) -> void:
	_boxes[id].queue_free()
	_boxes.erase(id)


func _on_failed(failure: Client.Failure) -> void:
	print(failure.message)
