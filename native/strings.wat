;; Copies the runs of five or more bytes from 0x20 to 0x7f, each followed by a line feed.
(module
  (memory (export "memory") 2)

  ;; The input lies at 0, with a byte that is not printable at $end. Returns the end of the output.
  (func (export "extract") (param $end i32) (param $output i32) (result i32)
    (local $at i32) (local $bits i32) (local $bytes v128) (local $control v128)
    ;; As signed numbers, the printable bytes are those above this.
    (local.set $control (i8x16.splat (i32.const 0x1f)))
    (block $done
      (loop $search
        (br_if $done (i32.ge_u (local.get $at) (local.get $end)))
        (local.set $bits
          (i32.or
            (i8x16.bitmask (i8x16.gt_s (v128.load (local.get $at)) (local.get $control)))
            (i32.shl (i8x16.bitmask (i8x16.gt_s (v128.load offset=16 (local.get $at)) (local.get $control))) (i32.const 16))))
        ;; Keeps the bits at which five in a row begin. That cannot be told of the last four.
        (local.set $bits (i32.and (local.get $bits) (i32.shr_u (local.get $bits) (i32.const 1))))
        (local.set $bits (i32.and (local.get $bits) (i32.shr_u (local.get $bits) (i32.const 2))))
        (local.set $bits (i32.and (local.get $bits) (i32.shr_u (local.get $bits) (i32.const 1))))
        (if (i32.eqz (local.get $bits))
          (then
            (local.set $at (i32.add (local.get $at) (i32.const 28)))
            (br $search)))
        (local.set $at (i32.add (local.get $at) (i32.ctz (local.get $bits))))
        (br_if $done (i32.ge_u (local.get $at) (local.get $end)))
        (loop $copy
          (local.set $bytes (v128.load (local.get $at)))
          (v128.store (local.get $output) (local.get $bytes))
          (local.set $bits
            (i32.ctz (i32.xor (i8x16.bitmask (i8x16.gt_s (local.get $bytes) (local.get $control))) (i32.const -1))))
          (local.set $at (i32.add (local.get $at) (local.get $bits)))
          (local.set $output (i32.add (local.get $output) (local.get $bits)))
          (br_if $copy (i32.eq (local.get $bits) (i32.const 16))))
        (i32.store8 (local.get $output) (i32.const 0x0a))
        (local.set $output (i32.add (local.get $output) (i32.const 1)))
        (br $search)))
    (local.get $output)))
