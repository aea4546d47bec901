extends Reference
# Why something did not work: a stable code for programs, and a sentence for people.

var code: String
var message: String


func _init(cause: String, sentence: String) -> void:
	code = cause
	message = sentence


func _to_string() -> String:
	return "%s: %s" % [code, message]
