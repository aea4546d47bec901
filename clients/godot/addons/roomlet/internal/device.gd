extends RefCounted
# A random name for this installation, which a kick can bar.

const _Copy := preload("copy.gd")

const FILE := "roomlet_device.txt"
const BYTES := 16


static func id() -> String:
	var path := _Copy.path_of(FILE)
	var saved := FileAccess.get_file_as_string(path).strip_edges()
	if saved.length() == 2 * BYTES:
		return saved
	var fresh := Crypto.new().generate_random_bytes(BYTES).hex_encode()
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	var file := FileAccess.open(path, FileAccess.WRITE)
	if file:
		file.store_string(fresh)
	return fresh
