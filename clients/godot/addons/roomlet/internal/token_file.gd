extends RefCounted
# The token that is remembered for one hub.

const _Copy := preload("copy.gd")
const _Turns := preload("turns.gd")

const FOLDER := "roomlet"
const OWNER_ONLY := FileAccess.UNIX_READ_OWNER | FileAccess.UNIX_WRITE_OWNER

# By path, for each file that is in use.
static var _turns: Dictionary[String, _Turns] = {}

# Empty if nothing is to be remembered.
var _path := ""


func _init(options: Dictionary, hub: String) -> void:
	var folder: Variant = options.storage if "storage" in options else _Copy.path_of(FOLDER)
	if folder:
		var file := str(folder).path_join(hub.md5_text() + ".token")
		_path = ProjectSettings.globalize_path(file).simplify_path()


# Awaits `work`, after all that this game began earlier on the same file.
func in_turn(work: Callable) -> Variant:
	if _path.is_empty():
		return await work.call()
	var turns: _Turns = _turns.get_or_add(_path, _Turns.new())
	var result: Variant = await turns.run(work)
	if turns.size() == 0:
		_turns.erase(_path)
	return result


func read() -> String:
	var token := FileAccess.get_file_as_string(_path).strip_edges() if _path else ""
	return token if RegEx.create_from_string("^[!-~]+$").search(token) else ""


# By way of a draft, so that a crash cannot leave half of a token.
func write(token: String) -> void:
	if _path.is_empty():
		return
	var draft := "%s.%s" % [_path, token.md5_text()]
	DirAccess.make_dir_recursive_absolute(_path.get_base_dir())
	var file := FileAccess.open(draft, FileAccess.WRITE)
	var is_written := false
	if file:
		FileAccess.set_unix_permissions(draft, OWNER_ONLY)
		is_written = file.store_string(token)
		file.close()
	if not is_written or DirAccess.rename_absolute(draft, _path) != OK:
		push_error("roomlet: The login will not be remembered, since %s is not writable." % _path)


# Another copy of the game may have put a newer one there.
func forget(token: String) -> void:
	if token and read() == token:
		DirAccess.remove_absolute(_path)
