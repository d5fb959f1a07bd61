;; Finds the pixels of a small picture that may be the middle of a QR code's finder pattern. From there the shade turns
;; three times in each direction: lighter, darker and lighter, or the reverse.
;;
;;   0x00000  the picture, in rows of 208 bytes
;;   0x0b000  the same, transposed
;;   0x16000  for each byte of those two, the kinds of middle that its column allows: 1 for dark and 2 for light
;;   0x2c000  the picture as it is given, with no padding
(module
  (memory (export "memory") 4)

  ;; Goes along sixteen columns, and keeps of each pixel the kinds that the pixels before it allow.
  (func $sweep (param $at i32) (param $step i32) (param $count i32) (param $margin i32) (param $radius i32)
    (local $previous v128) (local $shade v128) (local $falls v128) (local $rises v128) (local $one v128) (local $reach v128)
    ;; How far back the nearest one, two and three turns end. The end of the margin may stand for a last turn.
    (local $lighter v128) (local $darker v128) (local $lighterDarker v128) (local $darkerLighter v128)
    (local $aroundDark v128) (local $aroundLight v128)
    (local.set $one (i8x16.splat (i32.const 1)))
    (local.set $reach (i8x16.splat (local.get $radius)))
    (local.set $previous (i8x16.splat (local.get $margin)))
    (local.set $lighterDarker (local.tee $darkerLighter (i8x16.splat (i32.const 255))))
    (local.set $aroundDark (local.tee $aroundLight (local.get $lighterDarker)))
    (loop $rows
      (local.set $shade (v128.load (local.get $at)))
      (local.set $falls (i8x16.gt_u (local.get $previous) (local.get $shade)))
      (local.set $rises (i8x16.lt_u (local.get $previous) (local.get $shade)))
      (local.set $previous (local.get $shade))
      (local.set $aroundDark (v128.bitselect (local.get $darkerLighter) (local.get $aroundDark) (local.get $falls)))
      (local.set $aroundLight (v128.bitselect (local.get $lighterDarker) (local.get $aroundLight) (local.get $rises)))
      (v128.store offset=0x16000 (local.get $at)
        (v128.and
          (v128.load offset=0x16000 (local.get $at))
          (v128.bitselect
            (i8x16.le_u (local.get $aroundDark) (local.get $reach))
            (i8x16.le_u (local.get $aroundLight) (local.get $reach))
            (local.get $one))))
      (local.set $aroundDark (i8x16.add_sat_u (local.get $aroundDark) (local.get $one)))
      (local.set $aroundLight (i8x16.add_sat_u (local.get $aroundLight) (local.get $one)))
      (local.set $lighterDarker
        (i8x16.add_sat_u (v128.bitselect (local.get $darker) (local.get $lighterDarker) (local.get $falls)) (local.get $one)))
      (local.set $darkerLighter
        (i8x16.add_sat_u (v128.bitselect (local.get $lighter) (local.get $darkerLighter) (local.get $rises)) (local.get $one)))
      (local.set $lighter (i8x16.add_sat_u (v128.andnot (local.get $lighter) (local.get $falls)) (local.get $one)))
      (local.set $darker (i8x16.add_sat_u (v128.andnot (local.get $darker) (local.get $rises)) (local.get $one)))
      (local.set $at (i32.add (local.get $at) (local.get $step)))
      (br_if $rows (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))

  (func $sweepColumns (param $at i32) (param $width i32) (param $height i32) (param $margin i32) (param $radius i32)
    (memory.fill (i32.add (local.get $at) (i32.const 0x16000)) (i32.const 3) (i32.mul (local.get $height) (i32.const 208)))
    (loop $columns
      (call $sweep (local.get $at) (i32.const 208) (local.get $height) (local.get $margin) (local.get $radius))
      (call $sweep
        (i32.add (local.get $at) (i32.mul (i32.sub (local.get $height) (i32.const 1)) (i32.const 208)))
        (i32.const -208) (local.get $height) (local.get $margin) (local.get $radius))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (br_if $columns (i32.gt_s (local.tee $width (i32.sub (local.get $width) (i32.const 16))) (i32.const 0)))))

  ;; Neither side is 0 or above 208. $margin is the shade around the picture.
  (func (export "findMiddles") (param $width i32) (param $height i32) (param $margin i32) (param $radius i32)
    (local $x i32) (local $y i32) (local $from i32) (local $shade i32)
    (loop $rows
      (local.set $x (i32.const 0))
      (loop $pixels
        (local.set $shade (i32.load8_u offset=0x2c000 (local.get $from)))
        (i32.store8 (i32.add (i32.mul (local.get $y) (i32.const 208)) (local.get $x)) (local.get $shade))
        (i32.store8 offset=0xb000 (i32.add (i32.mul (local.get $x) (i32.const 208)) (local.get $y)) (local.get $shade))
        (local.set $from (i32.add (local.get $from) (i32.const 1)))
        (br_if $pixels (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $width))))
      (br_if $rows (i32.lt_u (local.tee $y (i32.add (local.get $y) (i32.const 1))) (local.get $height))))
    (call $sweepColumns (i32.const 0) (local.get $width) (local.get $height) (local.get $margin) (local.get $radius))
    (call $sweepColumns (i32.const 0xb000) (local.get $height) (local.get $width) (local.get $margin) (local.get $radius)))

  ;; The lesser of how far across and how far down the middles of one kind are spread. Negative when there are none.
  (func (export "spanOf") (param $width i32) (param $height i32) (param $kind i32) (result i32)
    (local $x i32) (local $y i32) (local $left i32) (local $right i32) (local $top i32) (local $bottom i32)
    (local.set $left (local.tee $top (i32.const 208)))
    (loop $rows
      (local.set $x (i32.const 0))
      (loop $pixels
        (if (i32.and (local.get $kind)
              (i32.and
                (i32.load8_u offset=0x16000 (i32.add (i32.mul (local.get $y) (i32.const 208)) (local.get $x)))
                (i32.load8_u offset=0x21000 (i32.add (i32.mul (local.get $x) (i32.const 208)) (local.get $y)))))
          (then
            (if (i32.lt_u (local.get $x) (local.get $left)) (then (local.set $left (local.get $x))))
            (if (i32.gt_u (local.get $x) (local.get $right)) (then (local.set $right (local.get $x))))
            (if (i32.lt_u (local.get $y) (local.get $top)) (then (local.set $top (local.get $y))))
            (local.set $bottom (local.get $y))))
        (br_if $pixels (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $width))))
      (br_if $rows (i32.lt_u (local.tee $y (i32.add (local.get $y) (i32.const 1))) (local.get $height))))
    (local.set $x (i32.sub (local.get $right) (local.get $left)))
    (local.set $y (i32.sub (local.get $bottom) (local.get $top)))
    (select (local.get $x) (local.get $y) (i32.lt_s (local.get $x) (local.get $y)))))
