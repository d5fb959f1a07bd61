;; Normalises a page as ClamAV does. This is no HTML parser: it does what clamscan is seen to do, oddities included,
;; because signatures are cut from that output. plugins/clamav/targets/html.ts writes the tables and the page.
;;
;;   0x0000  tables of what each byte becomes in a tag's name, an attribute's name (0x100), a value (0x200), text (0x300)
;;           and code (0x400). Zero ends the run, and a carriage return is dropped
;;   0x0500  each byte in lower case
;;   0x0600  the start of the attribute value that is being read
;;   0x0a00  the address that the tag links to
;;   0x0e00  the name of a character reference
;;
;; The page holds no NUL, and zeros follow it. A short name is compared as a little-endian number.
(module
  ;; The character that the name of this length stands for, or 0.
  (import "page" "decodeName" (func $decodeName (param i32) (result i32)))
  (import "page" "addScript" (func $addScript (param i32 i32)))
  (import "page" "addDataUri" (func $addDataUri (param i32 i32)))
  (memory (export "memory") 1)
  (global $at (mut i32) (i32.const 0))
  ;; Where the next byte of each output goes.
  (global $markup (export "markupEnd") (mut i32) (i32.const 0))
  (global $text (export "textEnd") (mut i32) (i32.const 0))
  (global $valueLength (mut i32) (i32.const 0))
  ;; 1 in a script, and 2 in a style sheet.
  (global $inside (mut i32) (i32.const 0))
  (global $scriptStart (mut i32) (i32.const 0))
  (global $textEndsInSpace (mut i32) (i32.const 0))
  ;; Up to three bytes outside ASCII that are held back, in case they spell a full stop.
  (global $heldInText (mut i32) (i32.const 0))
  (global $heldInValue (mut i32) (i32.const 0))

  ;; Reading

  (func $isSpace (param $byte i32) (result i32)
    (i32.or (i32.eq (local.get $byte) (i32.const 0x20)) (i32.lt_u (i32.sub (local.get $byte) (i32.const 9)) (i32.const 5))))

  (func $lower (param $byte i32) (result i32) (i32.load8_u offset=0x500 (local.get $byte)))

  ;; In base 36. Anything else gives 36.
  (func $digitOf (param $byte i32) (result i32)
    (local $digit i32)
    (local.set $digit (i32.sub (local.get $byte) (i32.const 0x30)))
    (if (i32.lt_u (local.get $digit) (i32.const 10)) (then (return (local.get $digit))))
    (local.set $digit (i32.sub (call $lower (local.get $byte)) (i32.const 0x61)))
    (select (i32.add (local.get $digit) (i32.const 10)) (i32.const 36) (i32.lt_u (local.get $digit) (i32.const 26))))

  (func $advance (global.set $at (i32.add (global.get $at) (i32.const 1))))

  ;; The next byte. Carriage returns are passed over.
  (func $peek (result i32)
    (loop $returns
      (if (i32.eq (i32.load8_u (global.get $at)) (i32.const 0x0d)) (then (call $advance) (br $returns))))
    (i32.load8_u (global.get $at)))

  ;; Returns the byte that follows.
  (func $skipSpace (result i32)
    (loop $spaces
      (if (call $isSpace (i32.load8_u (global.get $at))) (then (call $advance) (br $spaces))))
    (i32.load8_u (global.get $at)))

  ;; Writing

  (func $add (param $byte i32)
    (i32.store8 (global.get $markup) (local.get $byte))
    (global.set $markup (i32.add (global.get $markup) (i32.const 1))))

  (func $addToText (param $byte i32)
    (i32.store8 (global.get $text) (local.get $byte))
    (global.set $text (i32.add (global.get $text) (i32.const 1))))

  (func $addToValue (param $byte i32)
    (br_if 0 (i32.eq (global.get $valueLength) (i32.const 1024)))
    (i32.store8 offset=0x600 (global.get $valueLength) (local.get $byte))
    (global.set $valueLength (i32.add (global.get $valueLength) (i32.const 1))))

  ;; Adds to the value what the markup has been given since $from.
  (func $repeatInValue (param $from i32)
    (loop $bytes
      (br_if 1 (i32.ge_u (local.get $from) (global.get $markup)))
      (call $addToValue (i32.load8_u (local.get $from)))
      (local.set $from (i32.add (local.get $from) (i32.const 1)))
      (br $bytes)))

  (func $separateText
    (br_if 0 (i32.or (global.get $textEndsInSpace) (global.get $inside)))
    (call $addToText (i32.const 0x20))
    (global.set $textEndsInSpace (i32.const 1)))

  ;; Copies a run to the markup through a table.
  (func $copy (param $table i32)
    (local $at i32) (local $markup i32) (local $byte i32)
    (local.set $at (global.get $at))
    (local.set $markup (global.get $markup))
    (loop $bytes
      (if (local.tee $byte (i32.load8_u (i32.add (local.get $table) (i32.load8_u (local.get $at)))))
        (then
          (i32.store8 (local.get $markup) (local.get $byte))
          (local.set $markup (i32.add (local.get $markup) (i32.ne (local.get $byte) (i32.const 0x0d))))
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (br $bytes))))
    (global.set $at (local.get $at))
    (global.set $markup (local.get $markup)))

  ;; Copies a name, and returns its first eight bytes.
  (func $copyName (param $table i32) (result i64)
    (local $start i32)
    (local.set $start (global.get $markup))
    (call $copy (local.get $table))
    (i64.store (global.get $markup) (i64.const 0))
    (i64.load (local.get $start)))

  ;; Copies words to both outputs, and one space for each run of white space.
  (func $copyText
    (local $at i32) (local $markup i32) (local $text i32) (local $byte i32)
    (local $isBlank i32) (local $inSpace i32) (local $textInSpace i32)
    (local.set $at (global.get $at))
    (local.set $markup (global.get $markup))
    (local.set $text (global.get $text))
    (local.set $textInSpace (global.get $textEndsInSpace))
    (loop $bytes
      (if (local.tee $byte (i32.load8_u offset=0x300 (i32.load8_u (local.get $at))))
        (then
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (br_if $bytes (i32.eq (local.get $byte) (i32.const 0x0d)))
          (i32.store8 (local.get $markup) (local.get $byte))
          (i32.store8 (local.get $text) (local.get $byte))
          ;; Bits in place of branches, which the ends of words would defeat.
          (local.set $isBlank (i32.eq (local.get $byte) (i32.const 0x20)))
          (local.set $markup (i32.add (local.get $markup) (i32.eqz (i32.and (local.get $isBlank) (local.get $inSpace)))))
          (local.set $text (i32.add (local.get $text) (i32.eqz (i32.and (local.get $isBlank) (local.get $textInSpace)))))
          (local.set $inSpace (local.tee $textInSpace (local.get $isBlank)))
          (br $bytes))))
    (global.set $at (local.get $at))
    ;; The markup does not end in white space.
    (global.set $markup (i32.sub (local.get $markup) (i32.and (local.get $inSpace) (i32.eqz (i32.load8_u (local.get $at))))))
    (global.set $text (local.get $text))
    (global.set $textEndsInSpace (local.get $textInSpace)))

  ;; Bytes outside ASCII

  ;; In UTF-8 and Big5.
  (func $isFullStop (param $bytes i32) (result i32)
    (i32.or
      (i32.or
        (i32.or (i32.eq (local.get $bytes) (i32.const 0xe38082)) (i32.eq (local.get $bytes) (i32.const 0xefbc8e)))
        (i32.or (i32.eq (local.get $bytes) (i32.const 0xefb992)) (i32.eq (local.get $bytes) (i32.const 0xa143))))
      (i32.or (i32.eq (local.get $bytes) (i32.const 0xa144)) (i32.eq (local.get $bytes) (i32.const 0xa14f)))))

  (func $append (param $held i32) (param $byte i32) (result i32)
    (i32.or (i32.shl (local.get $held) (i32.const 8)) (local.get $byte)))

  ;; Whether what is held must be written before this byte.
  (func $isDue (param $held i32) (param $byte i32) (result i32)
    (select (i32.ne (local.get $held) (i32.const 0)) (i32.gt_u (local.get $held) (i32.const 0xffff))
      (i32.lt_u (local.get $byte) (i32.const 0x80))))

  (func $completesFullStop (param $held i32) (param $byte i32) (result i32)
    (i32.and (i32.le_u (local.get $held) (i32.const 0xff)) (call $isFullStop (call $append (local.get $held) (local.get $byte)))))

  (func $addHeld (param $held i32)
    (if (i32.gt_u (local.get $held) (i32.const 0xff)) (then (call $addHeld (i32.shr_u (local.get $held) (i32.const 8)))))
    (call $add (local.get $held)))

  ;; Whether it used the byte up.
  (func $holdInText (param $byte i32) (result i32)
    (local $held i32)
    (if (call $isDue (local.tee $held (global.get $heldInText)) (local.get $byte))
      (then
        (global.set $heldInText (i32.const 0))
        (if (call $completesFullStop (local.get $held) (local.get $byte))
          (then
            (call $add (i32.const 0x2e)) (call $add (i32.const 0))
            (call $addToText (i32.const 0x2e)) (call $addToText (i32.const 0))
            (return (i32.const 1))))
        (if (call $isFullStop (local.get $held))
          (then (call $add (i32.const 0x2e)) (call $addToText (i32.const 0x2e)))
          (else
            (call $addHeld (local.get $held))
            ;; The text gets the last byte but one twice, and never the last.
            (local.set $held (i32.shr_u (local.get $held) (i32.const 8)))
            (if (i32.gt_u (local.get $held) (i32.const 0xff)) (then (call $addToText (i32.shr_u (local.get $held) (i32.const 8)))))
            (if (local.get $held) (then (call $addToText (local.get $held))))
            (call $addToText (local.get $held))))))
    (if (i32.lt_u (local.get $byte) (i32.const 0x80)) (then (return (i32.const 0))))
    (global.set $heldInText (call $append (global.get $heldInText) (local.get $byte)))
    (i32.const 1))

  ;; Whether it used the byte up.
  (func $holdInValue (param $byte i32) (result i32)
    (local $held i32) (local $takesByte i32) (local $start i32)
    (if (call $isDue (local.tee $held (global.get $heldInValue)) (local.get $byte))
      (then
        (global.set $heldInValue (i32.const 0))
        (local.set $start (global.get $markup))
        (local.set $takesByte (call $completesFullStop (local.get $held) (local.get $byte)))
        (call $addHeld
          (select (i32.const 0x2e) (local.get $held) (i32.or (local.get $takesByte) (call $isFullStop (local.get $held)))))
        (call $repeatInValue (local.get $start))
        (if (local.get $takesByte) (then (return (i32.const 1))))))
    (if (i32.lt_u (local.get $byte) (i32.const 0x80)) (then (return (i32.const 0))))
    (global.set $heldInValue (call $append (global.get $heldInValue) (local.get $byte)))
    (i32.const 1))

  ;; Character references

  (func $spell (param $code i32)
    (local $digit i32) (local $shift i32)
    (br_if 0 (i32.eqz (local.get $code)))
    (if (i32.lt_u (local.get $code) (i32.const 0xff)) (then (return (call $add (local.get $code)))))
    ;; Full stops of East Asian scripts, which browsers accept in a host name.
    (if (i32.or (i32.eq (local.get $code) (i32.const 0x3002))
          (i32.or (i32.eq (local.get $code) (i32.const 0xff0e)) (i32.eq (local.get $code) (i32.const 0xfe52))))
      (then (return (call $add (i32.const 0x2e)))))
    ;; As in "&#x03c0;".
    (call $add (i32.const 0x26)) (call $add (i32.const 0x23)) (call $add (i32.const 0x78))
    (local.set $shift (i32.const 16))
    (loop $digits
      (local.set $shift (i32.sub (local.get $shift) (i32.const 4)))
      (local.set $digit (i32.and (i32.shr_u (local.get $code) (local.get $shift)) (i32.const 15)))
      (call $add (i32.add (local.get $digit) (select (i32.const 0x30) (i32.const 0x57) (i32.lt_u (local.get $digit) (i32.const 10)))))
      (br_if $digits (local.get $shift)))
    (call $add (i32.const 0x3b)))

  (func $copyNumeric (param $isInValue i32)
    (local $byte i32) (local $digit i32) (local $code i32) (local $base i32)
    (local.set $base (i32.const 10))
    (loop $digits
      (call $advance)
      (br_if 1 (i32.eqz (local.tee $byte (call $peek))))
      (if (i32.and (i32.eqz (local.get $code)) (i32.eq (call $lower (local.get $byte)) (i32.const 0x78 (;x;))))
        (then (local.set $base (i32.const 16)) (br $digits)))
      (if (i32.lt_u (local.tee $digit (call $digitOf (local.get $byte))) (local.get $base))
        (then
          (local.set $code (i32.add (i32.mul (local.get $code) (local.get $base)) (local.get $digit)))
          ;; Only the low 16 bits are used, and whether there are others.
          (if (i32.gt_u (local.get $code) (i32.const 0xffff))
            (then (local.set $code (i32.or (i32.and (local.get $code) (i32.const 0xffff)) (i32.const 0x10000)))))
          (br $digits))))
    (if (i32.ne (local.get $byte) (i32.const 0x3b (;";";))) (then (return (call $add (local.get $code)))))
    (call $advance)
    (if (local.get $isInValue) (then (call $addToValue (local.get $code))))
    (if (i32.lt_u (local.get $code) (i32.const 0x80))
      (then (call $add (call $lower (local.get $code))))
      (else (call $spell (i32.and (local.get $code) (i32.const 0xffff))))))

  ;; A letter, a digit, or one of "-._:".
  (func $isNameByte (param $byte i32) (result i32)
    (i32.or
      (i32.or (i32.lt_u (call $digitOf (local.get $byte)) (i32.const 36)) (i32.lt_u (i32.sub (local.get $byte) (i32.const 0x2d)) (i32.const 2)))
      (i32.or (i32.eq (local.get $byte) (i32.const 0x5f)) (i32.eq (local.get $byte) (i32.const 0x3a)))))

  ;; Nearly all references are these four.
  (func $codeOfName (param $length i32) (result i32)
    (local $name i64)
    (i64.store offset=0xe00 (local.get $length) (i64.const 0))
    (local.set $name (i64.load (i32.const 0xe00)))
    (if (i64.eq (local.get $name) (i64.const 0x746c (;lt;))) (then (return (i32.const 0x3c))))
    (if (i64.eq (local.get $name) (i64.const 0x7467 (;gt;))) (then (return (i32.const 0x3e))))
    (if (i64.eq (local.get $name) (i64.const 0x706d61 (;amp;))) (then (return (i32.const 0x26))))
    (if (i64.eq (local.get $name) (i64.const 0x746f7571 (;quot;))) (then (return (i32.const 0x22))))
    (call $decodeName (local.get $length)))

  ;; Reads what follows an ampersand. A name that is not known stays, in lower case.
  (func $copyReference (param $isInValue i32)
    (local $start i32) (local $length i32) (local $byte i32) (local $code i32)
    (if (i32.eq (call $peek) (i32.const 0x23 (;#;))) (then (return (call $copyNumeric (local.get $isInValue)))))
    (local.set $start (global.get $markup))
    (call $add (i32.const 0x26))
    (loop $name
      (if (call $isNameByte (local.tee $byte (call $peek)))
        (then
          (i32.store8 offset=0xe00 (local.get $length) (local.get $byte))
          (call $add (call $lower (local.get $byte)))
          (call $advance)
          (br_if $name (i32.le_u (local.tee $length (i32.add (local.get $length) (i32.const 1))) (i32.const 1024))))))
    (if (i32.eq (call $peek) (i32.const 0x3b (;";";)))
      (then
        (call $advance)
        (call $add (i32.const 0x3b))
        (if (local.tee $code (call $codeOfName (local.get $length)))
          (then (global.set $markup (local.get $start)) (call $spell (local.get $code))))))
    (if (local.get $isInValue) (then (call $repeatInValue (local.get $start)))))

  ;; Tags

  ;; What it holds is scanned as a file of its own. Returns whether it reached its data.
  (func $skipDataUri (param $quote i32) (result i32)
    (local $start i32) (local $end i32) (local $byte i32) (local $isInData i32)
    (i32.store (global.get $markup) (i32.const 0x61746164 (;data;)))
    (global.set $markup (i32.add (global.get $markup) (i32.const 4)))
    (global.set $valueLength (i32.const 0))
    (local.set $end (local.tee $start (i32.add (global.get $at) (i32.const 5))))
    (block $done
      (loop $bytes
        (br_if $done (i32.eqz (local.tee $byte (call $peek))))
        (if (i32.or
              (i32.and (i32.eq (local.get $byte) (i32.const 0x3e (;>;))) (i32.or (i32.eqz (local.get $isInData)) (i32.eqz (local.get $quote))))
              (select (i32.eq (local.get $byte) (local.get $quote)) (call $isSpace (local.get $byte)) (local.get $quote)))
          (then
            (if (i32.or (local.get $isInData) (i32.eq (local.get $byte) (local.get $quote))) (then (call $advance)))
            (if (local.get $quote) (then (call $add (i32.const 0x22))))
            (br $done)))
        (call $advance)
        (if (local.get $isInData)
          (then
            (if (i32.eq (local.get $byte) (i32.const 0x26 (;&;))) (then (call $copyReference (i32.const 0))))
            (if (i32.eq (local.get $byte) (i32.const 0x25 (;%;))) (then (call $advance) (call $advance))))
          (else (local.set $isInData (i32.eq (local.get $byte) (i32.const 0x2c (;,;))))))
        (local.set $end (global.get $at))
        (br $bytes)))
    (if (local.get $isInData) (then (call $addDataUri (local.get $start) (local.get $end))))
    (local.get $isInData))

  ;; Returns 0 for a data: URI, after which no space is written.
  (func $copyValue (param $isWanted i32) (result i32)
    (local $byte i32) (local $quote i32) (local $isBreak i32)
    (block $done
      (loop $bytes
        (br_if $done (i32.eqz (local.tee $byte (call $peek))))
        (if (i64.eq (i64.and (i64.load (global.get $at)) (i64.const 0xffffffffff)) (i64.const 0x3a61746164 (;data:;)))
          (then
            (if (i32.and (i32.eq (global.get $valueLength) (i32.ne (local.get $quote) (i32.const 0))) (i32.eqz (global.get $heldInValue)))
              (then (return (i32.eqz (call $skipDataUri (local.get $quote))))))))
        (local.set $isBreak (i32.or (i32.eq (local.get $byte) (i32.const 0x3e (;>;))) (call $isSpace (local.get $byte))))
        (br_if $done (i32.and (local.get $isBreak) (i32.eqz (local.get $quote))))
        (call $advance)
        (if (i32.eq (local.get $byte) (i32.const 0x26 (;&;))) (then (call $copyReference (i32.const 1)) (br $bytes)))
        (if (i32.or (i32.eq (local.get $byte) (i32.const 0x22)) (i32.eq (local.get $byte) (i32.const 0x27)))
          (then
            (call $add (i32.const 0x22))
            (call $addToValue (i32.const 0x22))
            (br_if $done (i32.eq (local.get $byte) (local.get $quote)))
            (if (i32.eq (global.get $valueLength) (i32.const 1)) (then (local.set $quote (local.get $byte))))
            (br $bytes)))
        ;; These end the quoting, though not the value.
        (if (local.get $isBreak)
          (then
            (if (call $isSpace (local.get $byte)) (then (local.set $byte (i32.const 0x20))))
            (call $add (local.get $byte))
            (call $addToValue (local.get $byte))
            (drop (call $skipSpace))
            (local.set $quote (i32.const 0))
            (br $bytes)))
        (if (i32.or (i32.ge_u (local.get $byte) (i32.const 0x80)) (global.get $heldInValue))
          (then (br_if $bytes (call $holdInValue (local.get $byte)))))
        (call $add (call $lower (local.get $byte)))
        (call $addToValue (local.get $byte))
        (if (i32.eqz (local.get $isWanted)) (then (call $copy (i32.const 0x200))))
        (br $bytes)))
    (i32.const 1))

  ;; Makes the value the tag's address, without its quotes and up to any NUL. Returns its length.
  (func $keepAddress (result i32)
    (local $isQuoted i32) (local $length i32) (local $byte i32)
    (local.set $isQuoted (i32.eq (i32.load8_u (i32.const 0x600)) (i32.const 0x22)))
    (block $done
      (loop $bytes
        (br_if $done (i32.ge_u (i32.add (local.get $length) (i32.shl (local.get $isQuoted) (i32.const 1))) (global.get $valueLength)))
        (br_if $done (i32.eqz (local.tee $byte (i32.load8_u offset=0x600 (i32.add (local.get $length) (local.get $isQuoted))))))
        (i32.store8 offset=0xa00 (local.get $length) (local.get $byte))
        (local.set $length (i32.add (local.get $length) (i32.const 1)))
        (br $bytes)))
    (local.get $length))

  ;; Copies the rest of a tag. Returns the length of its address, or -1 if it never closes.
  (func $copyAttributes (param $tag i64) (result i32)
    (local $byte i32) (local $name i64) (local $isWanted i32) (local $isSeparate i32) (local $hasAddress i32) (local $length i32)
    (local.set $isSeparate (i32.const 1))
    (block $closed
      (loop $attributes
        (br_if $closed (i32.eq (local.tee $byte (call $skipSpace)) (i32.const 0x3e (;>;))))
        (if (i32.eqz (local.get $byte)) (then (return (i32.const -1))))
        (if (i32.and (local.get $isSeparate) (i32.ne (local.get $byte) (i32.const 0x3d (;=;)))) (then (call $add (i32.const 0x20))))
        (local.set $name (call $copyName (i32.const 0x100)))
        (local.set $isWanted
          (i32.or
            (i32.and (i64.eq (local.get $tag) (i64.const 0x61 (;a;))) (i64.eq (local.get $name) (i64.const 0x66657268 (;href;))))
            (i32.and (i64.eq (local.get $tag) (i64.const 0x676d69 (;img;))) (i64.eq (local.get $name) (i64.const 0x637273 (;src;))))))
        (local.set $isSeparate (i32.const 1))
        (global.set $valueLength (i32.const 0))
        (if (i32.eq (call $skipSpace) (i32.const 0x3d (;=;)))
          (then
            (call $advance)
            (call $add (i32.const 0x3d))
            (drop (call $skipSpace))
            (local.set $isSeparate (call $copyValue (local.get $isWanted)))))
        (if (i32.and (local.get $isWanted) (i32.eqz (local.get $hasAddress)))
          (then (local.set $length (call $keepAddress)) (local.set $hasAddress (i32.const 1))))
        (br $attributes)))
    (call $advance)
    (call $add (i32.const 0x3e))
    (local.get $length))

  ;; A comment ends at the first ">", dashes or not. In a script it is kept, and an end tag in it does not count.
  (func $comment
    (local $byte i32)
    (loop $bytes
      (br_if 1 (i32.eqz (local.tee $byte (call $skipSpace))))
      (if (global.get $inside)
        (then (call $add (select (i32.const 0x22) (call $lower (local.get $byte)) (i32.eq (local.get $byte) (i32.const 0x27))))))
      (call $advance)
      (br_if $bytes (i32.ne (local.get $byte) (i32.const 0x3e)))))

  (func $leave
    (if (i32.eq (global.get $inside) (i32.const 1)) (then (call $addScript (global.get $scriptStart) (global.get $at))))
    (global.set $inside (i32.const 0)))

  ;; Reads what follows a "<".
  (func $copyTag
    (local $byte i32) (local $name i64) (local $length i32) (local $end i32)
    (local.set $byte (call $skipSpace))
    (if (i32.and (i32.eq (local.get $byte) (i32.const 0x21 (;!;))) (i32.eqz (global.get $inside)))
      (then (call $comment) (drop (call $skipSpace)) (return)))
    (call $add (i32.const 0x3c))
    (if (select (global.get $inside) (i32.const 0) (i32.ne (local.get $byte) (i32.const 0x2f (;/;))))
      (then
        (if (local.get $byte) (then (call $add (call $lower (local.get $byte)))))
        (call $advance)
        (if (i32.eq (local.get $byte) (i32.const 0x21 (;!;))) (then (call $comment)))
        (return)))
    (local.set $name (call $copyName (i32.const 0)))
    (br_if 0 (i32.eqz (local.tee $byte (call $peek))))
    (if (select (global.get $inside) (i32.const 0) (i32.ne (local.get $byte) (i32.const 0x3e (;>;))))
      (then (call $advance))
      (else (br_if 1 (i32.lt_s (local.tee $length (call $copyAttributes (local.get $name))) (i32.const 0)))))
    (local.set $end (global.get $at))
    (drop (call $skipSpace))

    (if (i32.or
          (i64.eq (local.get $name) (i64.const 0x7470697263732f (;/script;)))
          (i32.and (i64.eq (local.get $name) (i64.const 0x656c7974732f (;/style;))) (i32.eq (global.get $inside) (i32.const 2))))
      (then (call $leave)))
    (if (i64.eq (local.get $name) (i64.const 0x747069726373 (;script;)))
      (then (global.set $inside (i32.const 1)) (global.set $scriptStart (local.get $end))))
    (if (i64.eq (local.get $name) (i64.const 0x656c797473 (;style;))) (then (global.set $inside (i32.const 2))))
    (if (local.get $length)
      (then
        (call $separateText)
        (memory.copy (global.get $text) (i32.const 0xa00) (local.get $length))
        (global.set $text (i32.add (global.get $text) (local.get $length)))
        (call $addToText (i32.const 0x20)))))

  ;; Each output may be twice as long as the page.
  (func (export "normalise") (param $page i32) (param $markup i32) (param $text i32)
    (local $byte i32)
    (global.set $at (local.get $page))
    (global.set $markup (local.get $markup))
    (global.set $text (local.get $text))
    (global.set $inside (i32.const 0))
    (global.set $textEndsInSpace (i32.const 0))
    (global.set $heldInText (i32.const 0))
    (global.set $heldInValue (i32.const 0))
    (block $done
      (loop $runs
        (br_if $done (i32.eqz (local.tee $byte (call $peek))))
        (if (i32.or (i32.ge_u (local.get $byte) (i32.const 0x80)) (global.get $heldInText))
          (then (if (call $holdInText (local.get $byte)) (then (call $advance) (br $runs)))))
        (if (global.get $inside)
          (then (if (i32.load8_u offset=0x400 (local.get $byte)) (then (call $copy (i32.const 0x400)) (br $runs)))))
        (if (i32.load8_u offset=0x300 (local.get $byte)) (then (call $copyText) (br $runs)))
        (call $advance)
        (call $separateText)
        (if (i32.eq (local.get $byte) (i32.const 0x3c (;<;))) (then (call $copyTag) (br $runs)))
        (if (i32.eq (local.get $byte) (i32.const 0x26 (;&;))) (then (call $copyReference (i32.const 0)) (br $runs)))
        (call $add (local.get $byte))
        (br $runs)))
    (call $leave)))
