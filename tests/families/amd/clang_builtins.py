"""The builtin of each operation, written out apart from the table that fpconform reads."""

OCP = {"fp4": "f4E2M1FN", "fp6": "f6E2M3FN", "bf6": "f6E3M2FN", "fp8": "f8E4M3FN", "bf8": "f8E5M2"}
AMD_NAMES = {name: amd for amd, name in OCP.items()} | {"f8E4M3FNUZ": "fp8", "f8E5M2FNUZ": "bf8"}
# Each operation's instruction, and the arguments of the builtin of that name.
BUILTINS = {
    "ext_packed_fp8": "f32_{src} x index",
    "ext_packed_fp8.pair": "pk_f32_{src} x index",
    "packed_trunc_2xfp8": "pk_{dst}_f32 x x old index",
    "packed_stoch_round_fp8": "sr_{dst}_f32 x seed old index",
    "scaled_ext_packed": "scalef32_pk_{dst}_{src} x scale index",
    "packed_scaled_trunc": "scalef32_pk_{dst}_{src} old x scale index",
    "packed_scaled_trunc f32": "scalef32_pk_{dst}_f32 old x x scale index",
    "scaled_ext_packed32": "scalef32_pk32_{dst}_{src} x scale",
    "packed_scaled_trunc32": "scalef32_pk32_{dst}_{src} x scale",
    "packed_scaled_trunc32 f32": "scalef32_2xpk16_{dst}_f32 x x scale",
    "packed_scaled_stoch_round32": "scalef32_sr_pk32_{dst}_{src} x seed scale",
    "scaled_ext_packed8": "scale_pk8_{dst}_{src} x scale index",
    "scaled_ext_packed16": "scale_pk16_{dst}_{src} x scale index",
    "scaled_ext_fp8": "scalef32_f32_{src} x scale index",
    "scaled_ext_fp8.f16": "scalef32_f16_{src} old x scale index half",
    "scaled_stoch_round_fp8": "scalef32_sr_{dst}_{src} old x seed scale index",
    "packed_scaled_stoch_round": "scalef32_sr_pk_fp4_{src} old x seed scale index",
    "packed_scaled_trunc8": "scalef32_pk8_{dst}_{src} x scale",
    "packed_scaled_trunc16": "scalef32_pk16_{dst}_{src} x scale",
    "packed_scaled_stoch_round8": "scalef32_sr_pk8_{dst}_{src} x seed scale",
    "packed_scaled_stoch_round16": "scalef32_sr_pk16_{dst}_{src} x seed scale",
    "ext_packed_fp8.f16": "f16_{src} x index",
    "ext_packed_fp8.pair.f16": "pk_f16_{src} x",
    "packed_trunc_2xfp8.f16": "pk_{dst}_f16 x",
    "packed_stoch_round_fp8.f16": "sr_{dst}_f16 x seed old index",
    "ext_packed_fp8.e5m3": "f32_fp8_e5m3 x index",
    "packed_trunc_2xfp8.e5m3": "pk_fp8_f32_e5m3 x x old index",
    "packed_stoch_round_fp8.e5m3": "sr_fp8_f32_e5m3 x seed old index",
}


def builtin(op, src, dst):
    op = op.removeprefix("amdgpu.")
    pattern = BUILTINS.get(f"{op} {src}", BUILTINS[op])
    return pattern.format(src=AMD_NAMES.get(src, src), dst=AMD_NAMES.get(dst, dst)).split()
