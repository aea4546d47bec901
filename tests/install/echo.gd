extends Node
## The scene of play.gd's match.


func _ready() -> void:
	RoomletMatch.of(self).on_request("echo", _echo)


func _echo(data: Dictionary, _player: RoomletPlayer) -> String:
	return data.text
