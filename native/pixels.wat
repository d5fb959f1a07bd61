;; The passes over every pixel of a picture. The callers, in src/formats/picture, lay out the memory.
(module
  (memory (export "memory") 1)

  ;; Of left, above and corner, the one that is nearest to left + above - corner.
  (func $paeth (param $left v128) (param $above v128) (param $corner v128) (result v128)
    (local $down v128) (local $across v128) (local $toLeft v128) (local $toAbove v128) (local $toCorner v128)
    (local.set $toLeft (i16x8.abs (local.tee $across (i16x8.sub (local.get $above) (local.get $corner)))))
    (local.set $toAbove (i16x8.abs (local.tee $down (i16x8.sub (local.get $left) (local.get $corner)))))
    (local.set $toCorner (i16x8.abs (i16x8.add (local.get $across) (local.get $down))))
    (v128.bitselect
      (v128.bitselect (local.get $corner) (local.get $above) (i16x8.gt_s (local.get $toAbove) (local.get $toCorner)))
      (local.get $left)
      (i16x8.gt_s (local.get $toLeft) (i16x8.min_s (local.get $toAbove) (local.get $toCorner)))))

  ;; Undoes a PNG filter in one row, a pixel at a time. The row above lies just before $to, and a pixel of room before
  ;; that. It may write fifteen bytes too many.
  (func $unfilterRow (param $method i32) (param $from i32) (param $to i32) (param $rowBytes i32) (param $pixelBytes i32)
    (local $end i32) (local $second i32) (local $step i32) (local $up i32)
    (local $left v128) (local $above v128) (local $corner v128) (local $inRow v128) (local $predicted v128)
    (local.set $end (i32.add (local.get $to) (local.get $rowBytes)))
    (if (i32.gt_u (i32.sub (local.get $method) (i32.const 1)) (i32.const 3))
      (then (return (memory.copy (local.get $to) (local.get $from) (local.get $rowBytes)))))
    (if (i32.eq (local.get $method) (i32.const 2))
      (then
        (loop $vectors
          (v128.store (local.get $to)
            (i8x16.add (v128.load (local.get $from)) (v128.load (i32.sub (local.get $to) (local.get $rowBytes)))))
          (local.set $from (i32.add (local.get $from) (i32.const 16)))
          (br_if $vectors (i32.lt_u (local.tee $to (i32.add (local.get $to) (i32.const 16))) (local.get $end))))
        (return)))
    (local.set $second (i32.add (local.get $to) (local.get $pixelBytes)))
    (local.set $step (select (local.get $pixelBytes) (i32.const 8) (i32.lt_u (local.get $pixelBytes) (i32.const 8))))
    (loop $pixels
      (local.set $up (i32.sub (local.get $to) (local.get $rowBytes)))
      (local.set $above (v128.load8x8_u (local.get $up)))
      (local.set $left (v128.load8x8_u (i32.sub (local.get $to) (local.get $pixelBytes))))
      (local.set $corner (v128.load8x8_u (i32.sub (local.get $up) (local.get $pixelBytes))))
      ;; Left of the first pixel all is zero.
      (if (i32.lt_u (local.get $to) (local.get $second))
        (then
          (local.set $inRow (i32x4.splat (i32.sub (local.get $second) (local.get $to))))
          (local.set $inRow
            (i16x8.ge_s (v128.const i16x8 0 1 2 3 4 5 6 7) (i16x8.narrow_i32x4_s (local.get $inRow) (local.get $inRow))))
          (local.set $left (v128.and (local.get $left) (local.get $inRow)))
          (local.set $corner (v128.and (local.get $corner) (local.get $inRow)))))
      (local.set $predicted (local.get $left))
      (if (i32.eq (local.get $method) (i32.const 3))
        (then (local.set $predicted (i16x8.shr_u (i16x8.add (local.get $left) (local.get $above)) (i32.const 1)))))
      (if (i32.eq (local.get $method) (i32.const 4))
        (then (local.set $predicted (call $paeth (local.get $left) (local.get $above) (local.get $corner)))))
      (v128.store64_lane 0 (local.get $to)
        (i8x16.add (v128.load64_zero (local.get $from)) (i8x16.narrow_i16x8_u (local.get $predicted) (local.get $predicted))))
      (local.set $from (i32.add (local.get $from) (local.get $step)))
      (br_if $pixels (i32.lt_u (local.tee $to (i32.add (local.get $to) (local.get $step))) (local.get $end)))))

  ;; Each row starts with its method, unless one is given for all.
  (func (export "unfilter")
    (param $from i32) (param $to i32) (param $rows i32) (param $rowBytes i32) (param $pixelBytes i32) (param $fixedMethod i32)
    (local $method i32)
    (loop $eachRow
      (if (i32.eqz (local.tee $method (local.get $fixedMethod)))
        (then
          (local.set $method (i32.load8_u (local.get $from)))
          (local.set $from (i32.add (local.get $from) (i32.const 1)))))
      (call $unfilterRow (local.get $method) (local.get $from) (local.get $to) (local.get $rowBytes) (local.get $pixelBytes))
      (local.set $from (i32.add (local.get $from) (local.get $rowBytes)))
      (local.set $to (i32.add (local.get $to) (local.get $rowBytes)))
      (br_if $eachRow (local.tee $rows (i32.sub (local.get $rows) (i32.const 1))))))

  ;; Turns the pixels at 0, with a byte each for red, green, blue and perhaps opacity, into greys on white paper.
  (func (export "grey") (param $count i32) (param $channels i32) (param $to i32)
    (local $from i32) (local $end i32) (local $order v128) (local $opaque v128) (local $pixels v128) (local $ink v128)
    (local.set $end (i32.add (local.get $to) (local.get $count)))
    (local.set $order (v128.const i8x16 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15))
    (if (i32.eq (local.get $channels) (i32.const 3))
      (then
        (local.set $order (v128.const i8x16 0 1 2 0 3 4 5 0 6 7 8 0 9 10 11 0))
        (local.set $opaque (i32x4.splat (i32.const 0xff000000)))))
    (loop $fourPixels
      (local.set $pixels (v128.or (i8x16.swizzle (v128.load (local.get $from)) (local.get $order)) (local.get $opaque)))
      ;; 255 - (red + 2 green + blue) / 4
      (local.set $ink
        (i32x4.sub
          (v128.const i32x4 255 255 255 255)
          (i32x4.shr_u
            (i32x4.extadd_pairwise_i16x8_s
              (i16x8.extadd_pairwise_i8x16_u
                (i8x16.shuffle 0 1 1 2 4 5 5 6 8 9 9 10 12 13 13 14 (local.get $pixels) (local.get $pixels))))
            (i32.const 2))))
      ;; ink × (opacity + 1) / 256
      (local.set $ink
        (i16x8.add (local.get $ink) (i16x8.mul (local.get $ink) (i32x4.shr_u (local.get $pixels) (i32.const 24)))))
      (v128.store32_lane 0 (local.get $to)
        (v128.not (i8x16.shuffle 1 5 9 13 0 0 0 0 0 0 0 0 0 0 0 0 (local.get $ink) (local.get $ink))))
      (local.set $from (i32.add (local.get $from) (i32.shl (local.get $channels) (i32.const 2))))
      (br_if $fourPixels (i32.lt_u (local.tee $to (i32.add (local.get $to) (i32.const 4))) (local.get $end))))))
