// The ops of data-movement kernels. Included by TTKernelOps.td.

class TTKernel_Dataflow<string mnemonic, string text, dag args = (ins),
                        dag rets = (outs), string function = mnemonic>
    : TTKernel_Call<"dataflow_api.h", mnemonic, text, args, rets, function>;

def TTKernel_GetWritePtrOp : TTKernel_Dataflow<"get_write_ptr",
  "The L1 address of a circular buffer's back",
  (ins CB:$cb), (outs I32:$address)>;
def TTKernel_GetReadPtrOp : TTKernel_Dataflow<"get_read_ptr",
  "The L1 address of a circular buffer's front",
  (ins CB:$cb), (outs I32:$address)>;

def TTKernel_ZerosAddressOp : TTKernel_Op<"zeros_address", [Pure]> {
  let summary = "The L1 address of 512 zero bytes, which the firmware keeps";
  let results = (outs I32:$address);
  let assemblyFormat = "attr-dict";
}

def TTKernel_InterleavedAddrGenOp : TTKernel_Op<"interleaved_addr_gen", [Pure]> {
  let summary = "Describes an interleaved buffer";
  let arguments = (ins I32:$base, I32:$page_size);
  let results = (outs TTKernel_AddrGen:$generator);
  let assemblyFormat = "$base `,` $page_size attr-dict `:` qualified(type($generator))";
}

def TTKernel_GetPageNocAddrOp : TTKernel_Dataflow<"get_page_noc_addr",
  "The NoC address of a byte in an interleaved page",
  (ins I32:$page, TTKernel_AddrGen:$generator, I32:$offset),
  (outs NocAddr:$noc_addr), "get_noc_addr">;
def TTKernel_GetNocAddrOp : TTKernel_Dataflow<"get_noc_addr",
  "The NoC address of this core's own L1",
  (ins I32:$address), (outs NocAddr:$noc_addr)>;
def TTKernel_GetNocAddrXYOp : TTKernel_Dataflow<"get_noc_addr_xy",
  "The NoC address of a core's L1", (ins I32:$x, I32:$y, I32:$address),
  (outs NocAddr:$noc_addr), "get_noc_addr">;
def TTKernel_GetNocMulticastAddrOp : TTKernel_Dataflow<"get_noc_multicast_addr",
  "The NoC address of a rectangle of cores; on NoC 1 the corners swap",
  (ins I32:$x_start, I32:$y_start, I32:$x_end, I32:$y_end, I32:$address),
  (outs NocAddr:$noc_addr)>;

def TTKernel_NocAsyncReadOp : TTKernel_Dataflow<"noc_async_read",
  "Starts a copy into L1", (ins NocAddr:$from, I32:$to, I32:$bytes)>;
def TTKernel_NocAsyncWriteOp : TTKernel_Dataflow<"noc_async_write",
  "Starts a copy out of L1", (ins I32:$from, NocAddr:$to, I32:$bytes)>;

class TTKernel_MulticastOp<string mnemonic, string text>
    : TTKernel_Dataflow<mnemonic, text,
                        (ins I32:$from, NocAddr:$to, I32:$bytes, I32:$cores)>;
def TTKernel_NocAsyncWriteMulticastOp : TTKernel_MulticastOp<
  "noc_async_write_multicast", "Starts a copy to the other cores of a rectangle">;
def TTKernel_NocAsyncWriteMulticastLoopbackSrcOp : TTKernel_MulticastOp<
  "noc_async_write_multicast_loopback_src",
  "Starts a copy to every core of a rectangle, this one included">;

def TTKernel_NocAsyncReadBarrierOp : TTKernel_Dataflow<
  "noc_async_read_barrier", "Waits for earlier reads to land">;
def TTKernel_NocAsyncWriteBarrierOp : TTKernel_Dataflow<
  "noc_async_write_barrier", "Waits for earlier writes to land">;
def TTKernel_NocAsyncWritesFlushedOp : TTKernel_Dataflow<
  "noc_async_writes_flushed", "Waits until earlier writes have left L1">;
def TTKernel_NocAsyncAtomicBarrierOp : TTKernel_Dataflow<
  "noc_async_atomic_barrier", "Waits for earlier increments to land">;

def TTKernel_GetSemaphoreOp : TTKernel_Dataflow<"get_semaphore",
  "The L1 address of a semaphore", (ins I32:$id), (outs I32:$address)>;
def TTKernel_NocSemaphoreSetOp : TTKernel_Dataflow<"noc_semaphore_set",
  "Sets a local semaphore", (ins Ptr:$semaphore, I32:$value)>;
def TTKernel_NocSemaphoreWaitOp : TTKernel_Dataflow<"noc_semaphore_wait",
  "Waits for a local semaphore to equal a value",
  (ins Ptr:$semaphore, I32:$value)>;
def TTKernel_NocSemaphoreWaitMinOp : TTKernel_Dataflow<"noc_semaphore_wait_min",
  "Waits for a local semaphore to reach a value",
  (ins Ptr:$semaphore, I32:$value)>;
def TTKernel_NocSemaphoreIncOp : TTKernel_Dataflow<"noc_semaphore_inc",
  "Adds to a remote semaphore", (ins NocAddr:$semaphore, I32:$amount)>;
def TTKernel_NocSemaphoreSetMulticastOp : TTKernel_Dataflow<
  "noc_semaphore_set_multicast",
  "Copies a local word to the other cores of a rectangle",
  (ins I32:$from, NocAddr:$to, I32:$cores)>;

def TTKernel_L1PointerOp : TTKernel_Op<"l1_pointer", [Pure]> {
  let summary = "Turns an L1 address into a pointer";
  let arguments = (ins I32:$address);
  let results = (outs Ptr:$pointer);
  let assemblyFormat = "$address attr-dict `:` qualified(type($pointer))";
}

def TTKernel_LoadFromL1Op : TTKernel_Op<"load_from_l1"> {
  let summary = "Reads one word of L1 with the RISC-V core";
  let arguments = (ins Ptr:$pointer, I32:$index);
  let results = (outs I32:$value);
  let assemblyFormat = [{
    $pointer `[` $index `]` attr-dict `:` qualified(type($pointer))
  }];
}

def TTKernel_StoreToL1Op : TTKernel_Op<"store_to_l1"> {
  let summary = "Writes one word of L1 with the RISC-V core";
  let arguments = (ins I32:$value, Ptr:$pointer, I32:$index);
  let assemblyFormat = [{
    $value `,` $pointer `[` $index `]` attr-dict `:` qualified(type($pointer))
  }];
}
