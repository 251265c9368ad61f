tilewright_runtime_part(Tensor
  Elements.cpp Npy.cpp Npz.cpp Repack.cpp Safetensors.cpp Tensor.cpp
  TensorArchive.cpp)
tilewright_json_sources(Tensor Safetensors.cpp)
target_link_libraries(TilewrightTensor PUBLIC ${ZIP_LIBRARY})
