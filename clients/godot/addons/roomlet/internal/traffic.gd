extends RefCounted
# The totals of one client, to which all its links and paths add.

var bytes_sent := 0
var bytes_received := 0
var messages_sent := 0
var messages_received := 0
var messages_dropped := 0
