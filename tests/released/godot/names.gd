extends RefCounted
# Lists the public names of the project's classes, in the form of pinned/godot.txt.


static func list() -> Array:
	var lines := []
	for entry in ProjectSettings.get_global_class_list():
		for member in _members(load(entry.path)):
			lines.append("%s %s" % [entry["class"], member])
	return lines


# A scene refers to a script by its path, and a handler must take all of a signal's arguments.
static func _members(script: Script) -> Array:
	var members := ["at " + script.resource_path, "extends " + script.get_instance_base_type()]
	for method in script.get_script_method_list():
		members.append("func " + method.name)
	for each in script.get_script_signal_list():
		members.append("signal %s/%d" % [each.name, each.args.size()])
	for property in script.get_script_property_list():
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			members.append("var " + property.name)
	for constant in script.get_script_constant_map():
		members.append("const " + constant)
	return members.filter(func(member): return member.get_slice(" ", 1)[0] not in "_@")


# What a server says to options that it refuses.
static func serve(address: String, options: Dictionary) -> RoomletError:
	var server: Node = load("res://addons/roomlet/server.gd").new()
	var error: RoomletError = await server.serve(address, options)
	server.free()
	return error
