rule Internal_Marker {
  meta:
    author = "A site"
    score = 60
  strings:
    $marker = "not for release"
  condition:
    $marker
}
