<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-edda">
    <comment>Edda project</comment>
    <icon name="edda"/>
    <glob pattern="*.edda"/>
  </mime-type>
</mime-info>
