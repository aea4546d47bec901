extends SceneTree
# A game with one client, steered by tests/relay/godot3.rs. Each line from the control socket is an
# expression to evaluate. Its value, and each signal, goes to stderr, in order with Godot's errors.

const Client = preload("../addons/roomlet_classic/client.gd")

var client = Client.new()
var control = StreamPeerTCP.new()
var line = PoolByteArray()
var names = {}
var reactions = {}


func _initialize():
	Engine.target_fps = 100
	root.add_child(client)
	for event in client.get_script().get_script_signal_list():
		client.connect(event.name, self, "_on_" + event.name)
	control.connect_to_host("127.0.0.1", int(OS.get_environment("PUPPET_PORT")))
	printerr("puppet started")


func _idle(_delta):
	var status = control.get_status()
	while status == StreamPeerTCP.STATUS_CONNECTED and control.get_available_bytes() > 0:
		var byte = control.get_u8()
		if byte == 10:
			printerr("= ", evaluate(line.get_string_from_utf8()))
			line = PoolByteArray()
		else:
			line.append(byte)
	# Quits with the test, even a killed one.
	if not status in [StreamPeerTCP.STATUS_CONNECTING, StreamPeerTCP.STATUS_CONNECTED]:
		quit()


func evaluate(source):
	var expression = Expression.new()
	var value = expression.execute([], self) if expression.parse(source) == OK else null
	if expression.has_execute_failed() or expression.get_error_text():
		printerr("SCRIPT ERROR: ", expression.get_error_text())
	return "null" if value == null else value


func report(event, details):
	printerr("> ", event, " ", details)
	if reactions.has(event):
		evaluate(reactions[event])


func react(event, source):
	reactions[event] = source


func cases(file):
	return load("res://tests/%s.gd" % file).new()


func open_example(port):
	var scene = load("res://example/boxes.tscn").instance()
	scene.port = port
	root.add_child(scene)


func filled(size, byte):
	var bytes = PoolByteArray()
	for _i in size:
		bytes.append(byte)
	return bytes


# Sends numbered updates until one is refused.
func flood():
	var padding = filled(3000, 0)
	for sent in 20000:
		var failure = client.send_bytes(var2bytes(sent) + padding)
		if failure:
			return "%s %d" % [failure.code, sent]
	return "never refused"


func _on_joined(id):
	report("joined", id)


func _on_player_joined(id, player_name):
	names[id] = player_name
	report("player_joined", player_name)


func _on_player_moved(id, transform):
	report("player_moved", "%s %s" % [names[id], var2str(transform)])


func _on_player_left(id):
	report("player_left", names[id])


func _on_bytes_received(id, bytes):
	report("bytes_received", "%s %s" % [names[id], bytes.hex_encode()])


func _on_rejoining(failure, wait_s):
	report("rejoining", "%s %f" % [failure.code, wait_s])


func _on_failed(failure):
	report("failed", failure)
