;; Counts the control characters among the first bytes of the memory, as `isControl` in
;; src/formats/file-type/text-shape.ts tells them.
(module
  (memory (export "memory") 1)

  (func (export "count") (param $length i32) (result i32)
    (local $at i32) (local $count i32) (local $bytes v128)
    ;; Spaces fill the last vector.
    (v128.store (local.get $length) (i8x16.splat (i32.const 0x20)))
    (loop $vectors
      (local.set $bytes (v128.load (local.get $at)))
      (local.set $count
        (i32.add (local.get $count)
          (i32.popcnt
            (i8x16.bitmask
              (v128.andnot
                (i8x16.lt_u (local.get $bytes) (i8x16.splat (i32.const 0x20)))
                (v128.or
                  (i8x16.lt_u (i8x16.sub (local.get $bytes) (i8x16.splat (i32.const 0x08))) (i8x16.splat (i32.const 6)))
                  (i8x16.eq (local.get $bytes) (i8x16.splat (i32.const 0x1b)))))))))
      (br_if $vectors (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $length))))
    (local.get $count)))
