// Where the ordinary files come from. A Debian name may end in `:architecture`.

const words = (text: string): string[] => text.trim().split(/\s+/);

const WINDOWS_PROGRAMS = words(`
  libwine nsis-common win32-loader gzip-win32 cpio-win32 gpgv-win32 gdb-mingw-w64-target libz-mingw-w64
  libgcrypt-mingw-w64-dev libgpg-error-mingw-w64-dev gcc-mingw-w64-i686-win32-runtime python3-distlib
  libmono-corlib4.5-dll libmono-system4.0-cil libmono-system-core4.0-cil libmono-system-xml4.0-cil mono-mcs
  mono-devel keepass2 libnewtonsoft-json5.0-cil shim-signed systemd-boot-efi memtest86+ ipxe nuget
`);

const LINUX_PROGRAMS = words(`
  coreutils coreutils:arm64 coreutils:armhf coreutils:mipsel coreutils:s390x klibc-utils:arm64 klibc-utils:armhf
  klibc-utils:mipsel util-linux:s390x libc6-mips-cross libc6-armhf-cross libc6-powerpc-cross libc6-riscv64-cross
  busybox-static busybox-static:arm64 busybox-static:armhf busybox-static:mipsel busybox-static:s390x bash-static
  bash-static:mipsel sash sash:armhf e2fsck-static:arm64 dropbear-bin:armhf gdb strace ltrace restic borgbackup rsync
  openssh-client openssh-server sudo cron systemd passwd socat netcat-traditional curl wget tcpdump ripgrep gnupg
  cryptsetup-bin procps iptables nmap john aide bacula-fd tor age
`);

const JAVA_LIBRARIES = words(`
  ant ant-optional junit4 libguava-java libcommons-lang3-java libcommons-io-java libcommons-compress-java
  libslf4j-java libasm-java libmaven3-core-java libjetty9-java libtomcat10-java libjna-java librhino-java
  libpdfbox2-java libxerces2-java liblog4j2-java
`);

const DOCUMENTS = words(`
  texlive-latex-base-doc r-doc-pdf debian-history debian-reference-en developers-reference libreoffice-common
  r-cran-readxl r-cran-openxlsx python3-docx libspreadsheet-parseexcel-perl libspreadsheet-writeexcel-perl
  python-odf-doc git-doc asymptote-doc packaging-tutorial maint-guide glpk-doc auctex r-cran-rio
`);

const SCRIPTS = words(`
  devscripts debootstrap initramfs-tools-core cloud-init dkms postfix apache2 nginx-common postgresql-common
  mariadb-server python3-pip python3-pip-whl python3-setuptools-whl python3-virtualenv libpython3.11-stdlib
  ansible-core wordpress php-twig composer autoconf bash-completion rkhunter lynis fail2ban adminer exim4-config
`);

export const DEBIAN_PACKAGES = [...WINDOWS_PROGRAMS, ...LINUX_PROGRAMS, ...JAVA_LIBRARIES, ...DOCUMENTS, ...SCRIPTS];

const NATIVE_BUILDS = words(`
  @esbuild/win32-x64@0.21.5 @rollup/rollup-win32-x64-msvc@4.24.0 @rollup/rollup-win32-arm64-msvc@4.24.0
  @img/sharp-win32-x64@0.33.5 lightningcss-win32-x64-msvc@1.27.0 7zip-bin@5.2.0 node-notifier@10.0.1 clipboardy@4.0.0
  rcedit@4.0.1 node-pty@1.1.0 electron-winstaller@5.4.0 bufferutil@4.0.8 @parcel/watcher-win32-x64@2.4.1
  term-size@2.2.1 @esbuild/linux-ppc64@0.21.5 @rollup/rollup-linux-x64-musl@4.24.0 regedit@5.1.3
  edge-js@23.1.2 node-windows@1.0.0-beta.8 ps-list@8.1.1 trash@8.1.1 turbo-windows-64@1.10.0
`);

const JAVASCRIPT = words(`
  jquery@3.7.1 lodash@4.17.21 react-dom@18.3.1 vue@3.5.12 d3@7.9.0 moment@2.30.1 bootstrap@5.3.3 pdfjs-dist@3.11.174
  tinymce@6.8.4 ace-builds@1.36.2 @highlightjs/cdn-assets@11.10.0 jszip@3.10.1 crypto-js@4.2.0 sql.js@1.11.0
  mammoth@1.8.0 npm@10.9.0 node-gyp@10.2.0 esbuild@0.21.5 puppeteer@23.5.0 core-js@3.38.1 playwright-core@1.48.0
  swagger-ui-dist@5.17.14 xlsx@0.18.5 katex@0.16.11 node-forge@1.3.1 systeminformation@5.23.5 cypress@13.15.0
`);

export const NPM_PACKAGES = [...NATIVE_BUILDS, ...JAVASCRIPT];
