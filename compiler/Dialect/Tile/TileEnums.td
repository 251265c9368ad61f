#ifndef TILEWRIGHT_TILE_ENUMS_TD
#define TILEWRIGHT_TILE_ENUMS_TD

include "compiler/Dialect/TT/TTEnum.td"

class Tile_Enum<string name, string summary, list<list<string>> cases>
    : TT_Enum<name, summary, "::mlir::tt::tile", cases>;

def Tile_Thread : Tile_Enum<"Thread", "kernel of a core", [
  ["Reader", "reader"], ["Compute", "compute"], ["Writer", "writer"]]>;

def Tile_Line : Tile_Enum<"Line", "rows or columns", [
  ["Rows", "rows"], ["Columns", "columns"]]>;

def Tile_Sync : Tile_Enum<"Sync", "step of a handshake", [
  ["Reserve", "reserve"], ["Push", "push"], ["Wait", "wait"], ["Pop", "pop"],
  ["AwaitReads", "await_reads"], ["FlushWrites", "flush_writes"],
  ["AwaitWrites", "await_writes"], ["MeetPeers", "meet_peers"],
  ["AcquireDst", "acquire_dst"],
  ["CommitDst", "commit_dst"], ["AwaitDst", "await_dst"],
  ["ReleaseDst", "release_dst"]]>;

#endif
