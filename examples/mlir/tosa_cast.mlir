func.func @kernel(%x: tensor<?x4x{{ src }}>) -> tensor<?x4x{{ dst }}> {
  %result = tosa.cast %x : (tensor<?x4x{{ src }}>) -> tensor<?x4x{{ dst }}>
  return %result : tensor<?x4x{{ dst }}>
}
