;; Counts bytes. The memory holds:
;;
;;      0  the running totals: 256 counts of 32 bits
;;   1024  four tables of 256 counts of 16 bits, so that an increment seldom waits for the one before
;;   3072  for each block of the window, 16 counts of high nibbles, of 16 bits
;;   4096  the window: up to eight blocks of 1,024 bytes
(module
  (memory (export "memory") 1)

  (func $countBlock (param $at i32) (param $end i32)
    (local $word i32) (local $cell i32) (local $zeros i32) (local $stop i32)
    (block $rest
      (loop $vectors
        (br_if $rest (i32.gt_u (local.tee $stop (i32.add (local.get $at) (i32.const 16))) (local.get $end)))
        (if (i32.eqz (v128.any_true (v128.load (local.get $at))))
          (then
            (local.set $zeros (i32.add (local.get $zeros) (i32.const 16)))
            (local.set $at (local.get $stop))
            (br $vectors)))
        (loop $words
          (local.set $word (i32.load (local.get $at)))
          (local.set $cell (i32.and (i32.shl (local.get $word) (i32.const 1)) (i32.const 0x1fe)))
          (i32.store16 offset=1024 (local.get $cell) (i32.add (i32.load16_u offset=1024 (local.get $cell)) (i32.const 1)))
          (local.set $cell (i32.and (i32.shr_u (local.get $word) (i32.const 7)) (i32.const 0x1fe)))
          (i32.store16 offset=1536 (local.get $cell) (i32.add (i32.load16_u offset=1536 (local.get $cell)) (i32.const 1)))
          (local.set $cell (i32.and (i32.shr_u (local.get $word) (i32.const 15)) (i32.const 0x1fe)))
          (i32.store16 offset=2048 (local.get $cell) (i32.add (i32.load16_u offset=2048 (local.get $cell)) (i32.const 1)))
          (local.set $cell (i32.and (i32.shr_u (local.get $word) (i32.const 23)) (i32.const 0x1fe)))
          (i32.store16 offset=2560 (local.get $cell) (i32.add (i32.load16_u offset=2560 (local.get $cell)) (i32.const 1)))
          (br_if $words (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $stop))))
        (br $vectors)))
    (block $done
      (loop $bytes
        (br_if $done (i32.ge_u (local.get $at) (local.get $end)))
        (local.set $cell (i32.shl (i32.load8_u (local.get $at)) (i32.const 1)))
        (i32.store16 offset=1024 (local.get $cell) (i32.add (i32.load16_u offset=1024 (local.get $cell)) (i32.const 1)))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $bytes)))
    (i32.store16 (i32.const 1024) (i32.add (i32.load16_u (i32.const 1024)) (local.get $zeros))))

  ;; Moves the four tables into the running totals, and writes the block's counts of nibbles.
  (func $collect (param $nibbles i32)
    (local $cell i32) (local $total i32) (local $counts v128) (local $sums v128)
    (loop $eightValues
      (local.set $counts
        (i16x8.add
          (i16x8.add (v128.load offset=1024 (local.get $cell)) (v128.load offset=1536 (local.get $cell)))
          (i16x8.add (v128.load offset=2048 (local.get $cell)) (v128.load offset=2560 (local.get $cell)))))
      (local.set $total (i32.shl (local.get $cell) (i32.const 1)))
      (v128.store (local.get $total)
        (i32x4.add (v128.load (local.get $total)) (i32x4.extend_low_i16x8_u (local.get $counts))))
      (v128.store offset=16 (local.get $total)
        (i32x4.add (v128.load offset=16 (local.get $total)) (i32x4.extend_high_i16x8_u (local.get $counts))))
      (if (i32.and (local.get $cell) (i32.const 16))
        (then
          (local.set $sums (i16x8.add (local.get $sums) (local.get $counts)))
          ;; The product gathers the sum of four counts in its top 16 bits.
          (i64.store16 (i32.add (local.get $nibbles) (i32.shr_u (i32.sub (local.get $cell) (i32.const 16)) (i32.const 4)))
            (i64.shr_u
              (i64.mul
                (i64.add (i64x2.extract_lane 0 (local.get $sums)) (i64x2.extract_lane 1 (local.get $sums)))
                (i64.const 0x0001000100010001))
              (i64.const 48))))
        (else (local.set $sums (local.get $counts))))
      (br_if $eightValues (i32.lt_u (local.tee $cell (i32.add (local.get $cell) (i32.const 16))) (i32.const 512))))
    (memory.fill (i32.const 1024) (i32.const 0) (i32.const 2048)))

  ;; Adds the window's first `length` bytes to the running totals.
  (func (export "count") (param $length i32)
    (local $at i32) (local $end i32)
    (loop $blocks
      (local.set $end (i32.add (local.get $at) (i32.const 1024)))
      (call $countBlock
        (i32.add (local.get $at) (i32.const 4096))
        (i32.add (select (local.get $end) (local.get $length) (i32.lt_u (local.get $end) (local.get $length))) (i32.const 4096)))
      (call $collect (i32.add (i32.shr_u (local.get $at) (i32.const 5)) (i32.const 3072)))
      (br_if $blocks (i32.lt_u (local.tee $at (local.get $end)) (local.get $length))))))
