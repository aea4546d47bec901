export { connect } from "./connect.js";
export { RoomletError } from "./error.js";
export { Hub } from "./hub.js";
export { stayConnected } from "./rejoin.js";
export { Smoother } from "./smoother.js";

/** @typedef {import("./client.js").Client} Client */
/** @typedef {import("./party.js").Party} Party */
/** @typedef {import("./room.js").Room} Room */
/** @typedef {import("./types.js").Account} Account */
/** @typedef {import("./types.js").Audience} Audience */
/** @typedef {import("./types.js").BadLink} BadLink */
/** @typedef {import("./types.js").ClientEvents} ClientEvents */
/** @typedef {import("./types.js").ConnectOptions} ConnectOptions */
/** @typedef {import("./types.js").ErrorCode} ErrorCode */
/** @typedef {import("./types.js").Limits} Limits */
/** @typedef {import("./types.js").Listing} Listing */
/** @typedef {import("./types.js").Player} Player */
/** @typedef {import("./types.js").Position} Position */
/** @typedef {import("./types.js").PrivateTo} PrivateTo */
/** @typedef {import("./types.js").RoomEvents} RoomEvents */
/** @typedef {import("./types.js").RoomOptions} RoomOptions */
/** @typedef {import("./types.js").SaveInfo} SaveInfo */
/** @typedef {import("./types.js").Save} Save */
/** @typedef {import("./types.js").Standings} Standings */
/** @typedef {import("./types.js").Stats} Stats */
/** @typedef {import("./types.js").Wait} Wait */
